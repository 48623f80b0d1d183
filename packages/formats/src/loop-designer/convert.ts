import type { Conversion } from "@graph/spec";
import { type Json, type JsonObject, mapValues, toText } from "@graph/spec/json";
import { isLoopId } from "./check/read.ts";
import { costOf, distinct, type LoopGraph, type LoopNode } from "./graph.ts";
import { DEFAULT_MODEL, type PlanOptions, toolsOf, toolTurnsOf } from "./plan/parts.ts";
import { ACT_TASK, CRITIC, PLANNER, RESEARCH_TASK, ROUTER, SYSTEM } from "./wording.ts";

const GOAL = "Goal: {{ input.message }}";

/** One graph or branch, while it is converted. */
interface Scope {
  graph: LoopGraph;
  tools: string[];
  lost: string[];
  /** Whether it is a branch that is given the context from around it. */
  hasContext: boolean;
}

const literal = (text: string): string => text.replaceAll("{{", '{{ "{{" }}');
const resultOf = ({ id }: { id: string }): string =>
  /^[a-z]\w*$/i.test(id) && !/^(in|true|false|null)$/.test(id) ? `results.${id}` : `results["${id}"]`;
const shown = (node: { id: string }, field = ""): string => `{{ ${resultOf(node)}${field} }}`;
const paragraphs = (...texts: (string | false | undefined)[]): string => texts.filter(Boolean).join("\n\n");
const oneOrAll = (ids: string[]): Json => (ids.length === 1 ? (ids[0] as string) : ids);

function unusedName(wanted: string, taken: readonly string[]): string {
  return taken.includes(wanted) ? unusedName(`${wanted}_`, taken) : wanted;
}

/** An object puts keys such as "1" first, and version 1 starts at the first node. */
function renameNumbers({ nodes }: LoopGraph, lost: string[]): void {
  const taken = nodes.map(({ id }) => id);
  const names = new Map(
    taken.filter((id) => /^\d+$/.test(id)).map((id) => [id, unusedName(`node_${id}`, taken)]),
  );
  const rename = (id: string): string => names.get(id) ?? id;
  for (const [id, name] of names) lost.push(`The id '${id}', which is now '${name}'.`);
  for (const node of nodes) {
    node.id = rename(node.id);
    for (const { graph } of node.branches) renameNumbers(graph, lost);
    if (node.primitive !== "route") continue;
    const { options, pinned, fallback } = node.config;
    node.config = {
      options: Object.fromEntries(
        Object.entries(options as JsonObject).map(([id, text]) => [rename(id), text]),
      ),
      ...(typeof pinned === "string" && { pinned: rename(pinned) }),
      ...(typeof fallback === "string" && { fallback: rename(fallback) }),
    };
  }
}

/** The data edges become `next`, and each node's prompt names what it reads. It renames nodes in `graph` itself. */
export function convertGraph(graph: LoopGraph, name: string, options: PlanOptions): Conversion {
  const lost = [
    "The goal resolver, the slots and presets, and a client's conversation: nodes read the message as it is.",
  ];
  renameNumbers(graph, lost);
  const usesTools = (inner: LoopGraph): boolean =>
    inner.nodes.some(
      ({ primitive, branches }) =>
        primitive === "research" || primitive === "act" || branches.some((branch) => usesTools(branch.graph)),
    );
  const entries = usesTools(graph) ? Object.entries(toolsOf(options)) : [];
  const tools = Object.fromEntries(
    entries.flatMap(([alias, { source }]) => (source ? [[alias, source.config]] : [])),
  );
  const nodes = convertNodes({ graph, tools: entries.map(([alias]) => alias), lost, hasContext: false });
  const document = {
    graph: 1,
    name,
    ...(graph.description !== undefined && { description: graph.description }),
    input: { message: "string" },
    defaults: { model: options.model ?? DEFAULT_MODEL },
    ...(entries.length > 0 && { tools }),
    ...(graph.budget !== undefined && { limits: { max_units: graph.budget } }),
    nodes,
  };
  return { document, lost };
}

function convertNodes(scope: Scope): JsonObject {
  const { nodes } = scope.graph;
  const output = unusedName(
    "final",
    nodes.map(({ id }) => id),
  );
  if (nodes.some(({ primitive, targets }) => primitive !== "route" && distinct(targets).length > 1))
    scope.lost.push(
      "The serial order and the shared blackboard: nodes that follow one node now run side by side, and read only their sources.",
    );
  const converted = nodes.map((node) => {
    const next = distinct(node.targets).map(({ id }) => id);
    const cost = costOf(node);
    const keys = {
      ...(cost > 0 && { units: cost }),
      ...(node.retries > 0 && { retry: node.retries }),
      ...(node.skips && { on_failure: "skip" }),
    };
    const own = ownKeys(node, oneOrAll(next.length > 0 ? next : [output]), scope);
    if (node.skips && own.type === "gate") {
      const onward = node.primitive === "route" || next.length === 0 ? [output] : next;
      return [node.id, { ...own, ...keys, on_failure: { next: oneOrAll(onward) } }];
    }
    return [node.id, { ...own, ...keys }];
  });
  return Object.fromEntries([...converted, [output, { type: "output", value: answerOf(nodes, scope) }]]);
}

/** The last result that there is. */
function answerOf(nodes: readonly LoopNode[], scope: Scope): string {
  const isSure = (node: LoopNode): boolean =>
    !node.skips &&
    !nodes.some(({ primitive, position }) => primitive === "route" && position < node.position);
  const givers = nodes.filter(({ primitive }) => ["research", "act", "merge"].includes(primitive));
  const candidates = (
    givers.length > 0 ? givers : nodes.filter(({ primitive }) => primitive === "parallel")
  ).toReversed();
  const sure = candidates.findIndex(isSure);
  if (
    nodes.some(
      ({ primitive, targets }) =>
        primitive === "route" && targets.some((arm) => arm.primitive === "plan" && arm.targets.length === 0),
    )
  )
    scope.lost.push("A route's context as the answer, when the arm that it takes gives no result.");
  if (candidates.length === 0) return "";
  const tried = (sure < 0 ? candidates : candidates.slice(0, sure)).map(
    (node) => `${resultOf(node)} != null ? ${resultOf(node)} : `,
  );
  return `{{ ${tried.join("")}${sure < 0 ? '""' : resultOf(candidates[sure] as LoopNode)} }}`;
}

/** A route hands on what it was given. */
function sourcesOf(node: LoopNode): LoopNode[] {
  const sources = new Set(node.sources);
  for (const source of sources)
    if (source.primitive === "route") for (const above of source.sources) sources.add(above);
  return [...sources].filter(({ primitive }) => primitive !== "route");
}

/** What a node reads. The entry's prompt is part of every conversation. */
function contextOf(node: LoopNode, { graph, hasContext }: Scope): string {
  const framing = graph.nodes
    .slice(0, node.position)
    .slice(0, 1)
    .filter(({ primitive }) => primitive === "prompt");
  const sources = distinct([...framing, ...sourcesOf(node)]);
  const texts = sources.map((source) =>
    source.primitive === "plan" ? `Plan: ${shown(source, ".tasks")}` : shown(source),
  );
  return paragraphs(hasContext && sources.length === 0 && "{{ input.context }}", ...texts);
}

/** The control edge that version 1 can keep: one back to a node that leads here. */
function loopOf(node: LoopNode): LoopNode["controls"][number] | undefined {
  const [control] = node.controls;
  const above = new Set(control ? node.sources : []);
  for (const { sources } of above) for (const source of sources) above.add(source);
  return control && above.has(control.to) ? control : undefined;
}

function feedbackFor(node: LoopNode, { graph }: Scope): string[] {
  const jumpers = graph.nodes.filter((other) => other.controls[0]?.to === node && loopOf(other));
  const critics = jumpers.flatMap((jumper) => (jumper.primitive === "gate" ? jumper.sources : jumper));
  return distinct(critics).map(
    (judge) => `Feedback on your last attempt, if any: ${shown(judge, ".reason")}`,
  );
}

function ownKeys(node: LoopNode, next: Json, scope: Scope): JsonObject {
  const { id, primitive, config, sources } = node;
  const asked = (task: string): string =>
    paragraphs(GOAL, contextOf(node, scope), task, ...feedbackFor(node, scope));
  switch (primitive) {
    case "prompt":
      if (!config.text) scope.lost.push(`The failure of '${id}', which has no text.`);
      return { type: "transform", value: literal(toText(config.text)), next };
    case "research":
    case "act": {
      const followsPlan =
        primitive === "act" && sourcesOf(node).some((source) => source.primitive === "plan");
      if (followsPlan)
        scope.lost.push(`'${id}' works through its plan in one conversation, not task by task.`);
      const task = followsPlan ? "Carry out the plan." : literal(toText(config.task));
      return {
        type: "agent",
        system: SYSTEM,
        prompt: asked(task || (primitive === "act" ? ACT_TASK : RESEARCH_TASK)),
        ...(feedbackFor(node, scope).length > 0 && { mode: "resident" }),
        tools: scope.tools,
        max_turns: toolTurnsOf(costOf(node)).most + 1,
        on_max_turns: "answer",
        next,
      };
    }
    case "plan":
      return { type: "agent", prompt: asked(PLANNER), output: { tasks: ["string"] }, next };
    case "critic": {
      const prompt = paragraphs(
        GOAL,
        `Result:\n${sourcesOf(node)
          .map((source) => shown(source))
          .join("\n\n")}`,
        CRITIC,
      );
      const loop = loopKeys(node, next, scope);
      if (loop)
        scope.lost.push(
          `The last verdict of '${id}': once its passes are spent, it goes on without asking the model.`,
        );
      return loop
        ? { type: "gate", prompt, ...loop }
        : { type: "agent", prompt, output: { choice: "pass|fail", reason: "string" }, next };
    }
    case "gate": {
      const passed = `${resultOf(sources.reduce((a, b) => (b.position > a.position ? b : a)))}.choice == "pass"`;
      const loop = loopKeys(node, next, scope);
      return loop
        ? { type: "gate", rules: [{ if: passed, choice: "pass" }], default: "fail", ...loop }
        : { type: "transform", value: `{{ ${passed} }}`, next };
    }
    case "merge":
      if (config.labeled) scope.lost.push(`The labels of '${id}'.`);
      return {
        type: "transform",
        value: sourcesOf(node)
          .map((source) => shown(source))
          .join("\n\n"),
        next,
      };
    case "route": {
      const pinned = config.pinned ?? (node.budget === 0 ? config.fallback : undefined);
      const decider = pinned
        ? { pinned }
        : { prompt: asked(ROUTER), ...(config.fallback && { fallback: config.fallback }) };
      return {
        type: "gate",
        ...decider,
        next: mapValues(config.options as JsonObject, (description, to) => ({ to, description })),
      } as JsonObject;
    }
    case "parallel":
      return { ...convertBranches(node, scope), next };
  }
}

function loopKeys(node: LoopNode, next: Json, { lost }: Scope): JsonObject | undefined {
  const loop = loopOf(node);
  for (const { to } of node.controls.filter((control) => control !== loop))
    lost.push(
      `The control edge from '${node.id}' to '${to.id}': only a node's first is kept, and only if it leads back along data edges.`,
    );
  return loop && { max_visits: loop.maxPasses, on_exhausted: "pass", next: { pass: next, fail: loop.to.id } };
}

function convertBranches(node: LoopNode, scope: Scope): JsonObject {
  const { id, branches } = node;
  if (branches.length === 0) return { type: "output", fail: `'${id}' has no branches.` };
  if (branches.some(({ budget }) => budget !== undefined))
    scope.lost.push(`The budgets of the branches of '${id}'.`);
  if (branches.length > scope.graph.maxParallel)
    scope.lost.push(`The cap on how many branches of '${id}' run at once.`);
  scope.lost.push(
    `An unusable verdict or choice in a branch of '${id}' now empties that branch, and does not fail the run.`,
  );

  const ids: string[] = [];
  for (const { name } of branches)
    ids.push(unusedName(isLoopId(name) && !/^\d+$/.test(name) ? name : `branch_${ids.length}`, ids));
  const output = unusedName("joined", ids);
  const context = paragraphs(contextOf(node, scope), ...feedbackFor(node, scope));
  const children = branches.map(({ graph }, index) => {
    const nodes = convertNodes({ ...scope, graph, hasContext: context !== "" });
    return [ids[index], { type: "graph", nodes, on_failure: "skip", next: output }];
  });
  const split = { type: "transform", value: null, next: ids };
  const joined = { type: "output", value: ids.map((branch) => shown({ id: branch })).join("\n\n") };
  return {
    type: "graph",
    ...(context !== "" && { with: { message: "{{ input.message }}", context } }),
    nodes: Object.fromEntries([[unusedName("split", ids), split], ...children, [output, joined]]),
  };
}
