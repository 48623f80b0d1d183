import { createRuntime, memoryStore } from "@graph/runtime";
import { calls, graph, onTestModel, provider, tool } from "./support.ts";

/** Chains, forks and loops of every kind of node that waits, fails or nests. No result depends on timing. */
function randomNodes(draw, depth) {
  const nodes = {};
  const count = { total: 1 };
  const asked = "{{ previous }}{{ visit }}";
  const leaves = [
    () => ({ type: "transform", value: "t{{ visit }}", pause: draw.pick([undefined, "before", "after"]) }),
    () => ({ type: "code", with: { steps: 2 }, max_turns: 3, tools: "free", writes: "total" }),
    () => ({ type: "code", with: { fail: true }, on_failure: "skip", retry: { count: 1, delay: 0.001 } }),
    () => ({
      type: "agent",
      prompt: asked,
      mode: "resident",
      tools: draw.pick([["free"], ["free", "gated"]]),
    }),
    () => ({ type: "agent", prompt: asked, output: { n: "integer" } }),
    () => ({ type: "human", form: { text: "string" }, when: draw.pick(["visit > 1", "visit == 1"]) }),
    () => ({ type: "agent", prompt: asked, when: draw.pick(["visit > 1", "visit == 1"]), pause: "before" }),
    () => ({ type: "human", form: { text: "string" } }),
    () => ({ type: "tool", tool: draw.pick(["free", "gated"]), with: { n: "{{ visit }}" } }),
  ];
  const work = () => {
    const kind = depth > 0 ? draw.below(6) : 5;
    if (kind === 0)
      return {
        type: "map",
        over: [1, 2],
        max_parallel: draw.pick([1, 2]),
        settle: draw() < 0.5,
        each: draw.pick(leaves)(),
        ...(draw() < 0.4 && { min_ok: 1 + draw.below(2), on_failure: "skip" }),
      };
    if (kind === 1) return { type: "graph", share: "total", nodes: randomNodes(draw, depth - 1) };
    return { ...draw.pick(leaves)(), set: count };
  };
  const stages = 1 + draw.below(depth + 1);
  for (let stage = 0; stage < stages; stage++) {
    const [head, onward] = [`s${stage}`, stage + 1 < stages ? `s${stage + 1}` : []];
    const shape = draw.below(3);
    nodes[head] = { ...work(), next: shape === 0 ? onward : [`a${stage}`, `b${stage}`] };
    if (shape === 0) continue;
    for (const branch of "ab") nodes[branch + stage] = { ...work(), next: `g${stage}` };
    nodes[`g${stage}`] = {
      type: "gate",
      default: shape === 1 ? "again" : "on",
      max_visits: 1,
      ...(draw() < 0.3 && { min_ok: 2, on_failure: { next: onward } }),
      on_exhausted: "on",
      next: { again: head, on: onward },
    };
  }
  return nodes;
}

/** A runtime on a new store, which lists the work that really runs. */
export function world(draw, runtimeOf = createRuntime) {
  const did = [];
  const jitter = async () => {
    for (let turns = draw.below(3); turns > 0; turns--) await new Promise(setImmediate);
  };
  const act = async (what, value) => {
    did.push(what);
    await jitter();
    return value;
  };
  const model = provider(({ messages, tools, output }) => {
    const last = messages.at(-1);
    if (output) return act("model", messages.length > 1 ? { n: messages[0].content.length } : "not JSON");
    return act(
      "model",
      last.role === "user"
        ? calls(...tools.map(({ name }) => [name, { n: messages.length }]))
        : `seen ${messages.length}`,
    );
  });
  const handler = async ({ steps, fail }, context) => {
    if (fail) throw new Error("always");
    const parts = await Promise.all(
      Array.from({ length: steps }, (_, at) =>
        context.step(`s${at}`, () => act(`${context.key}:step:s${at}#1`, at)),
      ),
    );
    context.update({ total: 10 });
    return [parts, await context.model("why?")];
  };
  const store = memoryStore();
  const runtime = runtimeOf({
    store,
    providers: [model],
    tools: ["free", "gated"].map((name) => tool(name, ({ n }, { key }) => act(key, `${name} ${n}`))),
    handlers: Object.fromEntries(
      ["finally", ...[..."sab"].flatMap((letter) => [0, 1, 2].map((at) => letter + at))].map((id) => [
        id,
        handler,
      ]),
    ),
  });
  async function finish(result) {
    while (result.status === "paused") {
      const { id, kind, node } = draw.pick(result.waiting);
      result = await runtime.resume("r", {
        answers: { [id]: { human: node, approval: "approve", pause: {} }[kind] },
      });
    }
    const { status, output, results, visits, state } = result;
    return { status, output, results, visits, state };
  }
  return { store, runtime, did, finish };
}

export function randomGraph(draw, hasFinally) {
  const rest = {
    ...onTestModel,
    tools: { free: {}, gated: { approve: true } },
    state: { total: { type: "integer", reduce: "sum" } },
  };
  const last = { type: "code", with: { steps: 1 }, max_turns: 3, tools: "free", writes: "total" };
  return graph(randomNodes(draw, 1), { ...rest, finally: hasFinally ? last : undefined });
}
