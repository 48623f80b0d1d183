import { formats } from "@graph/formats";
import { agent, conditional } from "../graphforge/support.ts";
import { dice, hasRun } from "./compare.ts";

/** Each function notes that it ran, and with what, and then does something that depends on its state. */
function functionOf({ pick }, name, kind) {
  const updates = {
    plain: [
      "{ count: 1, log: [name] }",
      "{ count: 1, log: [name] }",
      "{ count: 1, note: `${name} ${s.note}`, extra: 1 }",
      "{ count: 1, note: null }",
      "{ count: 1, items: s.count % 3 ? [name, s.count].map(String) : [] }",
      "{ count: 1, note: await tools.write(name) }",
      "s.count === 1 ? await tools.write('fail') : { count: 2 }",
      "{ count: 1, items: s.count > 1 ? 7 : ['one'] }",
    ],
    chain: ["{ count: 1, log: [await chains.ask.invoke({ input: name, count: s.count })] }"],
    worker: [
      "{ count: 1, log: [s.item] }",
      "{ count: 1, items: [s.item + name] }",
      "{ count: 1, note: s.item }",
    ],
  };
  // What a tool loop leaves in the conversation is a listed difference.
  const sorted = "Object.entries({ ...s, messages: null }).sort()";
  return `async (s, { chains, tools }) => { const name = "${name}"; noteEffect(name, ${sorted}); return ${pick(updates[kind])}; }`;
}

function randomProject(random, name = "agent") {
  const { chance, pick, upTo } = random;
  const isRoot = name === "agent";
  const names = Array.from(
    { length: 1 + upTo(isRoot ? 5 : 2) },
    (_, at) => `${pick([..."abc"])}${name[0]}${at}`,
  );
  const [nodes, edges, routers, files] = [{}, [`START ${names[0]}`], {}, {}];
  const fields = {
    question: "str",
    note: "Optional[str]",
    items: "List[str]",
    count: "int",
    log: "List[str]",
    next: "str",
  };
  const reducers = { count: "sum", log: "append" };
  const hasMessages = isRoot && chance(0.2);
  if (chance(0.15)) edges.push(`START ${pick(names)}`);
  for (const [at, from] of names.entries()) {
    const later = () => pick([...names.slice(at + 1), "END"]);
    const following = names[at + 1] ?? "END";
    const way = pick([
      "next",
      "next",
      "next",
      "fork",
      "router",
      "router",
      "fan",
      "boss",
      hasMessages ? "tools" : "next",
    ]);
    const kind = chance(0.2) ? "chain" : "plain";
    nodes[from] = { code: functionOf(random, from, kind), chains: kind === "chain" ? ["ask"] : [] };
    if (isRoot && way === "next" && chance(0.15)) {
      nodes[from] = { graphRef: `kid${at}.yaml` };
      Object.assign(files, randomProject(random, `kid${at}`));
    }
    if (way === "router") {
      const back = chance(0.4) ? names[upTo(at + 1)] : later();
      const test = pick([
        "s.count < 4",
        "s.count < 4",
        "s.note === undefined && s.count < 6",
        "s.extra && s.count < 5",
        "true",
      ]);
      routers[`after_${from}`] =
        `(s) => s.count === 5 ? ${pick(['"odd"', '"on"', '["on", "back"]', '"on"'])} : ${test} ? "back" : "on"`;
      if (test === "true") routers[`after_${from}`] = '(s) => s.count < 40 ? "back" : "on"';
      edges.push(conditional(from, `after_${from}`, { on: following, back }));
      if (chance(0.15)) edges.push(`${from} ${later()}`);
    } else if (way === "fan") {
      nodes[`w${from}`] = functionOf(random, `w${from}`, "worker");
      edges.push({
        type: "fan_out",
        start: from,
        target: `w${from}`,
        field: "items",
        key: "item",
        end: following,
      });
      if (chance(0.7))
        nodes[from].code = nodes[from].code.replace(
          /return .*; \}$/,
          'return { count: 1, items: ["x", "y"].slice(s.count % 3) }; }',
        );
    } else if (way === "boss") {
      nodes[from] = { type: "supervisor" };
      nodes[`h${from}`] = functionOf(random, `h${from}`, "plain");
      edges.push({ type: "supervisor_route", start: from, routes_to: [`h${from}`], end: following });
    } else if (way === "tools") {
      const reply = "({ messages: [await chains.act.reply(s.messages)] })";
      nodes[from] = {
        code: `async (s, { chains }) => ${chance(0.8) ? reply : `s.messages.length > 1 ? {} : ${reply}`}`,
        chains: ["act"],
      };
      edges.push({ type: "tool_loop", start: from, tool_node: `t${from}`, end: following });
    } else
      edges.push(...new Set([`${from} ${following}`, ...(way === "fork" ? [`${from} ${later()}`] : [])]));
    if (isRoot && chance(0.1)) nodes[from][pick(["interrupt_before", "interrupt_after"])] = true;
  }
  return {
    ...files,
    ...agent({
      name,
      fields: {
        ...(isRoot || chance(0.5) ? fields : { count: "int", log: "List[str]", next: "str" }),
        ...(hasMessages && { messages: "List[BaseMessage]" }),
      },
      graph: { reducers, ...(chance(0.25) && { state_type: "pydantic" }) },
      nodes,
      edges: [...new Set(edges)],
      routers,
      chains: { ask: {}, act: { tools: ["write"] } },
      tools: {
        write: `({ query }) => { noteEffect("write", query); if (query === "fail") throw new Error("Full."); return "written"; }`,
      },
    }),
  };
}

function reply(seed, { node, call, request: { output, tools, messages } }) {
  const { chance, pick } = dice([seed, node, call]);
  if (chance(0.05)) return { error: "The model is down." };
  if (output && chance(0.2)) return { text: pick(["finish", "nobody"]), odd: "no agent" };
  if (output) return { text: chance(0.7) ? `h${node.split("/").at(-1)}` : "__end__" };
  if (tools.length === 0) return { text: `said ${node}` };
  // The original has a visit for each turn of a tool loop, so the script goes by the turns of the conversation.
  const turn =
    messages.length - messages.findLastIndex(({ role, toolCalls }) => role !== "tool" && !toolCalls);
  const loop = dice([seed, node, turn]);
  return turn < 6 && loop.chance(0.7)
    ? { tool: { name: "write", args: { query: loop.pick(["a", "b", "fail"]) } } }
    : { text: "done" };
}

const hasStopped =
  (pattern) =>
  (_node, _original, { error }) =>
    pattern.test(error?.message ?? "");

export const GRAPHFORGE = {
  formats,
  entry: "agent.yaml",
  files: (random) => randomProject(random),
  input: "hi",
  reply,
  nameOf: (path) =>
    /(^|\/)[hw]?[abc][ak]\d_*$/.test(path) ? path.replace(/_+(?=\/|$)/g, "").replace(/:\d+/, "") : undefined,
  unlistedShare: 0.15,
  meanings: [
    { says: /now fails at once/, when: (_node, _original, { error }) => error?.code === "invalid-state" },
    { says: /made 25 passes/, when: hasStopped(/25 passes/) },
    { says: /gives no value, or several/, when: hasStopped(/gives one value/) },
    {
      says: /^It is a gate/,
      odd: "no agent",
      hide: (request) => Object.assign(request, { system: "", messages: [], output: {} }),
    },
    { says: /^It is an agent|^Its writes land/, when: hasRun },
  ],
};
