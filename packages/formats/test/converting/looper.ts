import { graphLooper } from "@graph/formats";
import { stringify } from "yaml";
import { dice, hasRun } from "./compare.ts";

const SCHEMA = {
  type: "object",
  properties: { side: { type: "string" }, sure: { type: "boolean" }, count: { type: "integer" } },
};
const LABELS = {
  text: ["left", "right"],
  "data.side": ["left", "Right"],
  "data.sure": ["True", "false"],
  "data.count": ["1", "2"],
};

function randomNode({ chance, pick, upTo }, id, asksModels) {
  const kind = pick(
    asksModels
      ? ["agent", "agent", "schema", "gate", "rules", "template", "op"]
      : ["rules", "template", "op"],
  );
  const choices = { type: "gate", choices: ["left", "right"], on_exhausted: "left", max_visits: 1 + upTo(2) };
  const rule = () => ({
    ...pick([
      { contains: ["LEFT", "n1"] },
      { equals: "right" },
      { matches: "^n\\d" },
      { not_empty: false },
      { always: true },
    ]),
    choice: pick(choices.choices),
  });
  const own = {
    agent: {
      ...(chance(0.3) && { mode: "resident", keep_last: 1 }),
      ...(chance(0.2) && { label_from: "text" }),
    },
    schema: { output_schema: SCHEMA, ...(chance(0.5) && { label_from: pick(Object.keys(LABELS).slice(1)) }) },
    gate: choices,
    rules: { ...choices, mode: "predicate", rules: [rule(), rule()], default: "right" },
    template: { type: "transform", op: "template" },
    op: {
      type: "transform",
      op: pick(["concat", "concat", "first", "last", "json"]),
      separator: pick([" | ", "{{"]),
    },
  }[kind];
  return {
    id,
    ...own,
    ...(chance(0.1) && { title: `The ${id}` }),
    ...(chance(0.05) && { writes_state: "kept" }),
  };
}

function randomFile(random) {
  const { chance, pick, upTo } = random;
  const [asksModels, forking] = [chance(0.6), pick([0, 0.2, 0.5])];
  const inner = Array.from({ length: 1 + upTo(5) }, (_, at) =>
    randomNode(random, `${pick([..."nmz"])}${at}${pick(["", "_x", "-y"])}`, asksModels),
  );
  const outputs = (chance(0.1) ? ["end", "other_end"] : ["end"]).map((id) => ({ id, type: "output" }));
  const nodes = [{ id: "start", type: "input" }, ...inner, ...outputs];
  const edges = [];
  for (const [at, node] of nodes.slice(0, inner.length + 1).entries()) {
    const later = () => pick(nodes.slice(at + 1)).id;
    const [first, second] = node.choices ?? LABELS[node.label_from] ?? [];
    const link = (to, when?) =>
      edges.some((edge) => edge.from === node.id && edge.to === to && edge.when === when) ||
      edges.push({ from: node.id, to, when });
    link(nodes[at + 1].id, first);
    if (second) link(node.choices && chance(0.5) ? nodes[1 + upTo(at)].id : later(), second);
    if (chance(forking)) link(later());
  }
  if (outputs[1]) edges.push({ from: pick(inner).id, to: outputs[1].id });
  for (const node of nodes.slice(1)) {
    const senders = edges.filter(({ to }) => to === node.id);
    if (chance(senders.some(({ when }) => when) ? 0.9 : 0.3)) node.join = "any";
    if (node.type !== "gate" && chance(0.05)) node.max_visits = 1;
    const [sender, any] = [pick(senders).from, pick(nodes).id];
    const paths = [
      "input",
      "input",
      "task",
      "iteration",
      "node",
      "vars.tone",
      `inputs.${sender}`,
      `results.${any}`,
    ];
    const rarer = [
      `data.${sender}.choice`,
      `data.${sender}.count`,
      `results_data.${any}.side`,
      "state.kept",
      "vars.list",
    ];
    // The text of a gate or of a structured answer is a listed difference, after which nothing more is compared.
    const isText = (id) => nodes.every((other) => other.id !== id || !(other.choices || other.output_schema));
    const isTame = chance(0.9) && ![any, ...senders.map(({ from }) => from)].every(isText);
    const tame = [
      "task",
      "iteration",
      `data.${sender}.choice`,
      `data.${sender}.side`,
      `results.${pick(nodes.filter(({ id }) => isText(id))).id}`,
    ];
    const placeholder = () => `{{ ${pick(isTame ? tame : chance(0.9) ? paths : rarer)} }}`;
    if (isTame && node.op) node.op = "template";
    const template = chance(0.3) ? placeholder() : `${node.id} <${placeholder()}> <${placeholder()}>`;
    if (node.mode === "predicate") node.source = isTame || chance(0.5) ? template : undefined;
    else if (node.type === "output" ? isTame || chance(0.7) : (node.op ?? "template") === "template")
      node.prompt = template;
  }
  const limits = pick([{}, {}, {}, {}, { max_steps: 3 + upTo(6) }, { max_node_visits: 2 }]);
  return stringify({ name: "random", vars: { tone: "dry", list: [1, 2] }, limits, nodes, edges });
}

function reply(seed, { node, visit, call, request: { output } }) {
  const { chance, pick } = dice([seed, node, visit, call]);
  const json = (value, odd?) => ({ text: JSON.stringify(value, null, 1), odd });
  if (chance(0.04)) return { error: "The model is down." };
  if (!output)
    return chance(0.03)
      ? { text: "and so", cut: true }
      : { text: pick(["left", " right\n", "Left", "", node]) };
  if (chance(0.03)) return { text: "No idea." };
  if (output.properties.choice)
    return chance(0.05)
      ? json({ choice: "Left" }, "case")
      : json({ choice: pick(["left", "right", "right", "right", "up"]), reason: "So." });
  if (chance(0.05)) return json({ side: 1 }, "misfit");
  return json({ side: pick(["left", "right", "Right"]), sure: chance(0.5), count: pick([1, 2, 3]) });
}

const hasFailed = (node, ...runs) => runs.some(({ error }) => error?.node === node);
const isOverBudget = (_, ...runs) => runs.some(({ error }) => error?.code === "budget-exceeded");

export const LOOPER = {
  formats: [graphLooper()],
  entry: "graph.yaml",
  files: (random) => ({ "graph.yaml": randomFile(random) }),
  input: "go left",
  reply,
  nameOf: (path) => (path === "start" || path.endsWith("_route") ? undefined : path),
  unlistedShare: 0.1,
  meanings: [
    { says: /does not fit its "output_schema"/, odd: "misfit" },
    {
      says: /^Its choices are now listed/,
      odd: "case",
      hide(request) {
        request.messages = request.messages[0]?.content.replace(/(^|\n\n)Set "choice".*/s, "") ?? "";
      },
    },
    {
      says: /^Its earlier answers/,
      hide: ({ messages }) =>
        messages.map(
          (each) => each.role === "assistant" && Object.assign(each, { content: each.content.trim() }),
        ),
    },
    { says: /as JSON on one line/, isSpacing: true },
    { says: /^If it fails/, when: hasFailed },
    { says: /"max_steps"/, when: isOverBudget },
    {
      says: /no rounds|output has been reached|depends on timing|worded anew|reads memory|too long|left out|as null/,
      when: hasRun,
    },
  ],
};
