import type { Conversion, Document } from "@graph/spec";
import { findUnboundedLoops } from "@graph/spec/internal";
import { getOwn, type Json } from "@graph/spec/json";
import { Differences } from "../../converting/differences.ts";
import type { Keys } from "../../converting/syntax.ts";
import type { LooperGraph, LooperNode } from "../graph.ts";
import { mostVisits, routesOf } from "../lower.ts";
import { plain } from "../python/values.ts";
import { pathsIn } from "../template.ts";
import type { Around } from "./messages.ts";
import { hasRouter, Names } from "./names.ts";
import { callsModel, labelRules, ownKeys } from "./nodes.ts";
import { Templates } from "./templates.ts";
import { Timing } from "./timing.ts";

const SHAREABLE = ["model", "effort", "thinking", "max_tokens", "max_input_chars", "system"];

export function convertGraph(graph: LooperGraph, source: Document): Conversion {
  const { name, description, limits } = graph;
  const differences = new Differences();
  const names = new Names(graph, differences);
  const timing = new Timing(graph);
  const inputs = graph.nodes.filter(({ type }) => type === "input");
  const visits = mostVisits(names.nodes, [...timing.wiring.start], limits.maxSteps);
  const around: Around = { names, timing, differences, visits };
  listTiming(graph, around);

  const unbounded = new Set(findUnboundedLoops(timing.wiring).flat());
  const nodes = graph.nodes
    .filter((node) => !names.dropped.has(node))
    .flatMap((node) => convertNode(node, graph, around, unbounded.has(node.id)));
  const starts = targets(
    inputs.flatMap((node) => (names.dropped.has(node) ? node.outgoing.map(({ to }) => to) : node.id)),
    names,
  );
  if (graph.edges.some(({ label }) => label)) differences.list("The labels of edges are left out.");
  const document = {
    graph: 1,
    name,
    description,
    vars: varsOf(graph),
    defaults: extractDefaults(nodes.map(([, keys]) => keys)),
    limits: {
      max_steps: maxStepsOf(graph, around),
      max_seconds: Number.isFinite(limits.maxSeconds) ? limits.maxSeconds : undefined,
      max_parallel: limits.maxParallel === 8 ? undefined : limits.maxParallel,
    },
    start: starts === nodes[0]?.[0] ? undefined : starts,
    nodes: Object.fromEntries(nodes),
  };
  return { document: JSON.parse(JSON.stringify(document)), lost: differences.lost(source) };
}

function listTiming({ nodes }: LooperGraph, { timing, differences }: Around): void {
  for (const node of nodes) {
    const { id } = node;
    if (timing.joins.has(id))
      differences.list(
        "There are no rounds: it waits for the branches that were taken, whatever its join was, and then runs once.",
        id,
      );
    if (timing.overtaken.has(id))
      differences.list("It now runs, with what follows it, even when an output has been reached before.", id);
    if (timing.beside.has(id) && callsModel(node))
      differences.list(
        "If it fails, the branches beside it stop where they are, and not at the end of its round.",
        id,
      );
  }
}

/** A file need not declare the variables that it reads. */
function varsOf({ vars, nodes }: LooperGraph): Keys | undefined {
  const paths = nodes.flatMap(({ prompt, system, source }) =>
    [prompt, system, source].flatMap((text) => pathsIn(text ?? "")),
  );
  const all = new Set([
    ...Object.keys(vars),
    ...paths.flatMap(([root, key]) => (root === "vars" && key) || []),
  ]);
  return all.size > 0
    ? Object.fromEntries([...all].map((key) => [key, plain(getOwn(vars, key) ?? null)]))
    : undefined;
}

/** An input that is dropped takes no step, and the gate for a label takes one more. */
function maxStepsOf(
  { nodes, limits: { maxSteps } }: LooperGraph,
  { names, timing, visits, differences }: Around,
): number {
  const stepsOf = (some: LooperNode[]): number =>
    some.reduce((sum, { id }) => sum + (visits.get(id) ?? 0), 0);
  const added = Math.min(maxSteps, stepsOf(nodes.filter(hasRouter)));
  if (stepsOf(nodes) < maxSteps) return maxSteps + added;
  const most = maxSteps - names.dropped.size + added;
  if (added > 0 || timing.beside.size > 0 || most < 1)
    differences.list('A run that reaches "max_steps" may now stop a few steps sooner or later.');
  return Math.max(1, most);
}

function targets(ids: string[], names: Names, ...more: string[]): string | string[] {
  const all = [...new Set(ids.map((id) => names.idOf(id))), ...more];
  return all.length === 1 ? (all[0] as string) : all;
}

function convertNode(
  node: LooperNode,
  graph: LooperGraph,
  around: Around,
  isUnbounded: boolean,
): [string, Keys][] {
  const { id, type, title, writes, maxVisits, onExhausted } = node;
  const { names, visits, differences } = around;
  const { next, choices = [] } = routesOf(node);
  const templates = new Templates(node, around, graph.vars);
  const { type: kind, ...rest } = ownKeys(node, templates, around);
  const keys: Keys = { type: kind, title, ...rest };
  if (writes) {
    differences.list(
      "Its result goes into the run store's memory, and not the state file, even if its round fails.",
      id,
    );
    keys.remember = {
      key: writes.key,
      ...(writes.append && { append: true }),
      ...(writes.append && writes.limit && { limit: writes.limit }),
    };
  }
  if (type === "gate" || maxVisits !== graph.limits.maxNodeVisits || (visits.get(id) ?? 0) >= maxVisits)
    keys.max_visits = Math.max(1, maxVisits);
  const branches = (always: string[]): Record<string, Json> =>
    Object.fromEntries(choices.map(({ name, to }) => [name, targets([...to, ...always], names)]));

  if (type === "gate") {
    // A dry run takes the first choice, so their order matters.
    choices.sort((a, b) => node.choices.indexOf(a.name) - node.choices.indexOf(b.name));
    return [[names.idOf(id), { ...keys, on_exhausted: onExhausted, next: branches(next) }]];
  }
  const router = names.routerOf(node);
  if (router === undefined) {
    if (choices.length > 0) differences.list('Its edges with "when" are left out: it has no label.', id);
    return [[names.idOf(id), { ...keys, next: type === "output" ? undefined : targets(next, names) }]];
  }

  const labels = choices.map(({ name }) => name);
  let otherwise = "other";
  while (labels.includes(otherwise)) otherwise += "_";
  const rules = labelRules(node, labels, templates.messages);
  const cap = isUnbounded && { max_visits: maxVisits, on_exhausted: otherwise };
  const gate = { type: "gate", rules: rules.length > 0 ? rules : undefined, default: otherwise, ...cap };
  return [
    [names.idOf(id), { ...keys, next: targets(next, names, router) }],
    [router, { ...gate, next: { ...branches([]), [otherwise]: [] } }],
  ];
}

/** Moves what all the nodes that ask a model have in common to `defaults`. A placeholder is its node's own. */
function extractDefaults(nodes: Keys[]): Keys | undefined {
  const callers = nodes.filter(({ model }) => model !== undefined);
  const shared = SHAREABLE.filter((key) =>
    callers.every((keys) => keys[key] === callers[0]?.[key] && !String(keys[key]).includes("{{")),
  );
  const defaults = Object.fromEntries(shared.map((key) => [key, callers[0]?.[key]]));
  for (const keys of callers) for (const key of shared) keys[key] = undefined;
  return callers.length > 0 ? defaults : undefined;
}
