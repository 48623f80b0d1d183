import { fieldOf, type Keys } from "../../converting/syntax.ts";
import { costOf, distinct, type LoopGraph, type LoopNode } from "../graph.ts";
import { ANSWER, GOAL } from "../names.ts";
import { revision } from "../wording.ts";
import { convertBranches } from "./branches.ts";
import { BANNER, convertPrimitive, faultOf, policyOf, type Steps } from "./primitives.ts";
import { isRoute, type Surroundings, Walk } from "./walk.ts";

/** The blackboard. `conversation` is what research and act nodes are told of the nodes before them. */
const FIELDS: Keys = {
  conversation: { reduce: "messages" },
  context: "string",
  plan: "string",
  result: "string",
  merged: "array",
  verdict: "object",
  feedback: "string",
};

/** The `nodes` of a graph or branch: one chain in the order of the walk, with a gate before what a route can prune. */
export function convertWalk(graph: LoopGraph, around: Surroundings): Keys {
  const walk = new Walk(graph, around);
  const steps = [goalStep(walk), ...graph.nodes.flatMap((node) => stepsOf(node, walk)), answerStep(walk)];
  return withState(steps, walk);
}

const hasGuard = (node: LoopNode, walk: Walk): boolean =>
  walk.guardOf(node) === node || walk.lacking(node) !== undefined;

function entryOf(node: LoopNode | undefined, walk: Walk): string {
  if (!node) return ANSWER;
  return hasGuard(node, walk) ? walk.step("if", node) : walk.id(node);
}

function goalStep(walk: Walk): Steps[number] {
  const next = entryOf(walk.graph.nodes[0], walk);
  if (walk.around.prefix === "") {
    const set = { conversation: "{{ result }}" };
    return [GOAL, { type: "transform", value: "Goal: {{ input.message.trim() }}", set, next }];
  }
  const set = {
    conversation: `{{ input.feedback == null ? [result] : [result, ${JSON.stringify(revision(""))} + input.feedback] }}`,
    context: "{{ input.context }}",
    feedback: "{{ input.feedback }}",
    // The fields are the root's, so they outlast a pass.
    ...(walk.around.repeats && { plan: null, result: null, merged: null, verdict: null }),
  };
  return [GOAL, { type: "transform", value: "{{ input.goal }}", set, next }];
}

function answerStep(walk: Walk): Steps[number] {
  const otherwise = walk.graph.nodes.some(({ branches }) => branches.length > 0)
    ? `${walk.state}merged != null ? ${walk.state}merged.filter(text, text != null).join("\\n\\n") : ""`
    : '""';
  return [
    ANSWER,
    { type: "output", value: `{{ ${walk.state}result != null ? ${walk.state}result : ${otherwise} }}` },
  ];
}

function stepsOf(node: LoopNode, walk: Walk): Steps {
  const after = entryOf(walk.graph.nodes[node.position + 1], walk);
  const jump = jumpSteps(node, walk, after);
  return [...guardSteps(node, walk, after), ...workSteps(node, walk, jump[0]?.[0] ?? after), ...jump];
}

function workSteps(node: LoopNode, walk: Walk, next: string): Steps {
  const fault = faultOf(node);
  if (fault) return [[walk.id(node), failure(node, fault, next)]];
  if (node.primitive !== "parallel") return convertPrimitive(node, walk, next);
  const given = {
    goal: BANNER,
    context:
      walk.has(node, "context") === "never"
        ? null
        : `{{ ${walk.state}context == "" ? null : ${walk.state}context }}`,
    feedback: walk.hasFeedback(node) ? `{{ ${walk.state}feedback }}` : null,
  };
  const inside = convertBranches(node, walk, convertWalk);
  const set = { merged: "{{ result }}" };
  return [[walk.id(node), { type: "graph", with: given, ...inside, ...policyOf(node), set, next }]];
}

/** A node that cannot work still reserves its units. */
function failure(node: LoopNode, message: string, next: string): Keys {
  const units = costOf(node) || undefined;
  return node.skips
    ? { type: "transform", description: message, value: null, units, next }
    : { type: "output", fail: message, units, next };
}

function guardSteps(node: LoopNode, walk: Walk, after: string): Steps {
  if (!hasGuard(node, walk)) return [];
  const { graph, around } = walk;
  const sources = distinct(node.sources);
  const marks = distinct(sources.flatMap((source) => walk.pruned(source) ?? []));
  const ports = walk.lacking(node);
  const lacks = ports?.map((port) => `${walk.state}${port} == null`).join(" && ");
  const conditions = sources.filter(isRoute).flatMap((route) => {
    const chosen = faultOf(route) ? "true" : `${choiceOf(route, walk)} != ${JSON.stringify(walk.id(node))}`;
    return [walk.pruned(route), chosen];
  });
  if (!sources.some(isRoute) && sources.every((source) => walk.guardOf(source)))
    conditions.push(marks.join(" && "));
  if (lacks && marks.length > 0) conditions.push(`${lacks} && (${marks.join(" || ")})`);
  if (walk.guardOf(node) && walk.repeats(node)) refuseStaleMarks(node, walk);

  const rules = [
    ...conditions.flatMap((condition) => (condition ? { if: condition, choice: "prune" } : [])),
    ...(lacks ? [{ if: lacks, choice: "lacks" }] : []),
  ];
  const beyond = graph.nodes.slice(node.position + 1).find((later) => walk.guardOf(later) !== node);
  const next = {
    run: walk.id(node),
    ...(walk.guardOf(node) && { prune: entryOf(beyond, walk) }),
    ...(lacks && { lacks: walk.step("lacks", node) }),
  };
  const guard: Steps[number] = [walk.step("if", node), { type: "gate", rules, default: "run", next }];
  if (!ports) return [guard];
  const message = `${node.primitive} node needs ${ports.map((port) => `'${port}'`).join(" or ")}`;
  // In a branch, this only leaves the branch without an answer.
  const stop =
    around.prefix === "" || node.skips ? failure(node, message, after) : { type: "output", value: null };
  return [guard, [walk.step("lacks", node), stop]];
}

const choiceOf = (route: LoopNode, walk: Walk): string =>
  `${fieldOf("results", route.config.decider === "llm" && route.budget !== 0 ? walk.step("check", route) : walk.id(route))}.choice`;

/** A jump back forgets what was pruned. A gate that the next pass is led past would still say so. */
function refuseStaleMarks(node: LoopNode, walk: Walk): void {
  if (!walk.isJumped(node)) return;
  walk.around.differences.refuse(
    node.path,
    `A route can prune "${node.id}", one control edge repeats it and another leads past it, so version 1 could run other nodes than this file does. Remove the control edge that leads forward.`,
  );
}

/** The second gate is visited only after a failed verdict, so its visits are the edge's passes. */
function jumpSteps(node: LoopNode, walk: Walk, after: string): Steps {
  const [control] = node.controls;
  if (!control) return [];
  const failed =
    node.primitive === "gate" ? "previous == false" : `previous != null && !${walk.state}verdict.pass`;
  const said = `${walk.state}verdict.reason`;
  const jump = walk.step("jump", node);
  return [
    [
      walk.step("check", node),
      {
        type: "gate",
        rules: [{ if: failed, choice: "fail" }],
        default: "pass",
        next: { pass: after, fail: jump },
      },
    ],
    [
      jump,
      {
        type: "gate",
        default: "jump",
        max_visits: control.maxPasses,
        on_exhausted: "go_on",
        set: {
          feedback: `{{ ${said} == "" ? ${walk.state}feedback : ${said} }}`,
          conversation: `{{ ${said} == "" ? [] : [${JSON.stringify(revision(""))} + ${said}] }}`,
        },
        next: { jump: entryOf(control.to, walk), go_on: after },
      },
    ],
  ];
}

/** Declares the fields that a step reads, and drops the writes to all others. */
function withState(steps: Steps, walk: Walk): Keys {
  const { fieldPrefix, fields } = walk.around;
  const read = new Set<string>();
  const noteReads = (value: unknown): void => {
    for (const after of JSON.stringify(value ?? "")
      .split(walk.state)
      .slice(1)) {
      const [field] = /^\w*/.exec(after) as [string];
      if (Object.hasOwn(FIELDS, field) || /^routed_\d+$/.test(field)) read.add(field);
    }
  };
  for (const [, { set: _set, nodes: _nodes, ...keys }] of steps) {
    noteReads(keys);
    if (keys.history) read.add("conversation");
  }
  const writes = steps.flatMap(([, { set }]) => Object.entries((set ?? {}) as Keys));
  for (const field of read) for (const [name, value] of writes) if (name === field) noteReads(value);
  for (const field of read) fields.set(fieldPrefix + field, FIELDS[field] ?? "string");

  const nodes = steps.map(([id, keys]) => {
    const kept = Object.entries((keys.set ?? {}) as Keys).filter(([field]) => read.has(field));
    const set = Object.fromEntries(kept.map(([field, value]) => [fieldPrefix + field, value]));
    return [id, { ...keys, set: kept.length > 0 ? set : undefined }];
  });
  return Object.fromEntries(nodes);
}
