import { loopDesigner } from "@graph/formats/loop-designer";
import { dice, hasRun } from "./compare.ts";

const FEEDS = {
  prompt: ["research", "plan", "act", "parallel", "route"],
  research: ["research", "plan", "act", "critic", "merge", "parallel", "route"],
  plan: ["act"],
  act: ["critic", "merge", "route"],
  critic: ["gate"],
  gate: [],
  merge: ["research", "plan", "act", "critic", "merge", "parallel", "route"],
  parallel: ["merge"],
  route: ["research", "plan", "act", "critic", "merge", "parallel", "route"],
};

function randomDocument(random, depth = 0) {
  const { chance, pick, upTo } = random;
  const allowed = (primitive) =>
    (depth === 0 || primitive !== "act") && (depth < 2 || primitive !== "parallel");
  const [nodes, edges] = [{}, []];
  const add = (primitive, from?) => {
    // The first letter decides the order of the walk.
    const id = `${pick([..."abcdef"])}${pick(["_", "-"])}${primitive}${Object.keys(nodes).length}`;
    const config = primitive === "prompt" ? { text: chance(0.95) ? `Mind {{ ${id} }} {` : " " } : {};
    if (chance(0.7)) Object.assign(config, { task: `Do ${id}`, labeled: chance(0.5) });
    nodes[id] = {
      primitive,
      config,
      on_failure: pick(["abort", "abort", "abort", "skip", "skip", "retry(1)"]),
    };
    if (chance(0.15)) nodes[id].budget = upTo(3);
    if (primitive === "parallel") {
      nodes[id].branches = Array.from({ length: 1 + upTo(2) }, (_, at) => ({
        name: `way${at}`,
        graph: randomDocument(random, depth + 1),
        ...(chance(0.1) && { budget: upTo(20) }),
      }));
    }
    if (from) edges.push({ from, to: id });
    if (primitive === "route")
      for (const _ of [0, 1]) add(pick(["research", "act", "plan", "merge"].filter(allowed)), id);
    return id;
  };
  add(pick(["prompt", "prompt", "research", "plan", "route"]));
  for (let left = upTo(depth > 0 ? 3 : 7); left > 0; left--) {
    const ids = Object.keys(nodes);
    const from = chance(0.5) ? ids.at(-1) : pick(ids);
    const primitive = pick(FEEDS[nodes[from].primitive].filter(allowed));
    if (!primitive) continue;
    const [to, other] = [add(primitive, from), pick(ids)];
    if (other !== from && FEEDS[nodes[other].primitive].includes(primitive)) edges.push({ from: other, to });
  }
  for (const [id, { primitive, config }] of Object.entries(nodes)) {
    const arms = edges.filter(({ from }) => from === id).map(({ to }) => to);
    if (primitive === "route") {
      config.options = Object.fromEntries(arms.map((arm) => [arm, `Go to ${arm}`]));
      Object.assign(config, chance(0.3) ? { decider: "manual", pinned: pick(arms) } : { decider: "llm" });
      if (chance(0.4)) config.fallback = pick(arms);
    }
    if ((primitive === "critic" || primitive === "gate") && chance(0.7))
      edges.push({
        from: id,
        to: pick(Object.keys(nodes).filter((to) => to !== id)),
        type: "control",
        max_passes: 1 + upTo(2),
      });
  }
  return { nodes, edges, ...(depth === 0 && chance(0.2) && { budget: upTo(30) }) };
}

function reply(seed, { node, visit, call, request: { system, messages, output } }) {
  const { chance, pick } = dice([seed, node, visit, call]);
  if (chance(0.06)) return { error: "The model is down.", odd: "error" };
  const json = (value, odd?) => ({ text: JSON.stringify(value), odd });
  // A model that is asked again gives the same again.
  const adds = dice([seed, node, visit]);
  if (output && adds.chance(0.1)) {
    const arms = messages[0].content.match(/(?<=: Go to ).+/g);
    const asked = arms
      ? { choice: adds.pick(arms), reason: "It fits." }
      : { decision: adds.pick(["pass", "fail"]), feedback: "" };
    return json({ ...asked, score: 3 }, "stray");
  }
  if (output && chance(0.05)) return { text: "Left, I would say." };
  if (output?.properties.decision) {
    if (chance(0.05)) return json({ decision: pick(["FAIL", "Pass"]) }, "stray");
    return json({
      decision: pick(["pass", "fail", "fail", "fail", "maybe"]),
      feedback: pick([" Too thin. ", ""]),
    });
  }
  if (output) {
    const arm = pick(messages[0].content.match(/(?<=: Go to ).+/g));
    const choice = chance(0.85) ? arm : pick([arm.toUpperCase(), "nowhere"]);
    return json({ choice, reason: chance(0.95) ? "It fits." : "" });
  }
  if (system.startsWith("Split"))
    return chance(0.1) ? json([], "no tasks") : json([{ description: `Step of ${node}` }]);
  if (chance(0.3) && call < 3) return { tool: { name: "write", args: { node } } };
  if (chance(0.05)) return { text: "and so", cut: true };
  return { text: pick([` ${node} ${visit}\n`, node, node, ""]) };
}

const withoutTools = (request) => {
  request.messages = request.messages.filter(({ role, toolCalls }) => role !== "tool" && !toolCalls);
};
const isReminder = ({ content }) => /^(You have \d+ rounds|No tool calls are left)/.test(content);

export const LOOP_DESIGNER = {
  formats: [loopDesigner({ model: "test/model", tools: { write: {} } })],
  entry: "graph.json",
  files: (random) => ({ "graph.json": JSON.stringify(randomDocument(random)) }),
  input: " Explain tides. ",
  vars: { goal_resolver: "passthrough" },
  reply,
  nameOf: (path) => (/(^|\/)_[^/]*$/.test(path) ? undefined : path.replaceAll("/node_", "/")),
  // Each node that asks a model has something listed.
  unlistedShare: 0.02,
  meanings: [
    { says: /strays from the fields/, odd: "stray" },
    {
      says: /^It is not retried/,
      when: (node, original) => original.requests[node]?.length > original.visits[node],
    },
    { says: /^A retry goes on from the call/, odd: "error" },
    { says: /^A plan with no tasks/, odd: "no tasks" },
    { says: /^On a later pass/, when: (node, { visits }) => visits[node.split("/")[0]] > 1 },
    { says: /whole plan in one conversation/, when: hasRun },
    { says: /schema/, hide: (request) => delete request.output },
    { says: /no longer their tool calls/, hide: withoutTools },
    {
      says: /rounds of tool calls are running out/,
      hide: (request) =>
        Object.assign(request, { messages: request.messages.filter((each) => !isReminder(each)) }),
    },
  ],
};
