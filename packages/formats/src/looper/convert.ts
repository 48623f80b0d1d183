import type { Conversion } from "@graph/spec";
import { findUnboundedLoops, Wiring } from "@graph/spec/internal";
import { getOwn, type Json } from "@graph/spec/json";
import { type Keys, ownKeys, routerKeys } from "./convert-nodes.ts";
import { hasRouter, Translator } from "./convert-templates.ts";
import type { LooperGraph, LooperNode } from "./graph.ts";
import { routesOf } from "./lower.ts";
import { plain } from "./python/values.ts";

const SHAREABLE = ["model", "effort", "thinking", "max_tokens", "max_input_chars", "system"];

export function convertGraph(graph: LooperGraph): Conversion {
  const { name, description, limits } = graph;
  const names = new Translator(graph);
  const wiring = new Wiring(
    graph.nodes.map((node) => ({ id: node.id, onExhausted: node.onExhausted, ...routesOf(node) })),
    [],
  );
  const unbounded = new Set(findUnboundedLoops(wiring).flat());
  const kept = graph.nodes.filter((node) => !names.dropped.has(node));
  const nodes = kept.flatMap((node) =>
    convertNode(node, names, limits.maxNodeVisits, unbounded.has(node.id)),
  );
  const start = graph.nodes.flatMap((node) => {
    if (node.type !== "input") return [];
    return names.dropped.has(node) ? node.outgoing.map(({ to }) => to) : node.id;
  });
  const starts = targets(start, names);
  const vars = [...new Set([...Object.keys(graph.vars), ...names.vars])];
  const document = {
    graph: 1,
    name,
    description,
    vars:
      vars.length > 0
        ? Object.fromEntries(vars.map((key) => [key, plain(getOwn(graph.vars, key) ?? null)]))
        : undefined,
    defaults: extractDefaults(nodes.map(([, keys]) => keys)),
    limits: {
      max_steps: limits.maxSteps,
      max_seconds: Number.isFinite(limits.maxSeconds) ? limits.maxSeconds : undefined,
      max_parallel: limits.maxParallel === 8 ? undefined : limits.maxParallel,
    },
    start: starts === nodes[0]?.[0] ? undefined : starts,
    nodes: Object.fromEntries(nodes),
  };
  return { document: JSON.parse(JSON.stringify(document)), lost: [...lostInGraph(graph), ...names.lost] };
}

function targets(ids: string[], names: Translator, ...more: string[]): string | string[] {
  const all = [...new Set(ids.map((id) => names.idOf(id))), ...more];
  return all.length === 1 ? (all[0] as string) : all;
}

function convertNode(
  node: LooperNode,
  names: Translator,
  usualCap: number,
  isUnbounded: boolean,
): [string, Keys][] {
  const { id, type, title, writes, maxVisits, onExhausted } = node;
  const { next, choices = [] } = routesOf(node);
  const { type: kind, ...rest } = ownKeys(node, names);
  const keys: Keys = { type: kind, title, ...rest };
  if (writes)
    keys.remember = {
      key: writes.key,
      ...(writes.append && { append: true }),
      ...(writes.append && writes.limit && { limit: writes.limit }),
    };
  if (type === "gate" || maxVisits !== usualCap) keys.max_visits = Math.max(1, maxVisits);
  const branches = (always: string[]): Record<string, Json> =>
    Object.fromEntries(choices.map(({ name, to }) => [name, targets([...to, ...always], names)]));

  if (type === "gate") {
    // A dry run takes the first choice, so their order matters.
    choices.sort((a, b) => node.choices.indexOf(a.name) - node.choices.indexOf(b.name));
    return [[names.idOf(id), { ...keys, on_exhausted: onExhausted, next: branches(next) }]];
  }
  if (!hasRouter(node)) {
    if (choices.length > 0)
      names.lost.add(`The edges with "when" from "${id}" are left out: it has no label.`);
    return [[names.idOf(id), { ...keys, next: type === "output" ? undefined : targets(next, names) }]];
  }

  const router = names.freeId(`${names.idOf(id)}_route`);
  const labels = choices.map(({ name }) => name);
  let otherwise = "other";
  while (labels.includes(otherwise)) otherwise += "_";
  const cap = isUnbounded && { max_visits: maxVisits, on_exhausted: otherwise };
  return [
    [names.idOf(id), { ...keys, next: targets(next, names, router) }],
    [
      router,
      { ...routerKeys(node, labels, otherwise, names), ...cap, next: { ...branches([]), [otherwise]: [] } },
    ],
  ];
}

/** Moves what all the nodes that ask a model have in common to `defaults`. */
function extractDefaults(nodes: Keys[]): Keys | undefined {
  const callers = nodes.filter(({ model }) => model !== undefined);
  const shared = SHAREABLE.filter((key) => callers.every((keys) => keys[key] === callers[0]?.[key]));
  const defaults = Object.fromEntries(shared.map((key) => [key, callers[0]?.[key]]));
  for (const keys of callers) for (const key of shared) keys[key] = undefined;
  return callers.length > 0 ? defaults : undefined;
}

function lostInGraph({ nodes, edges }: LooperGraph): string[] {
  const forks = ({ outgoing }: LooperNode): boolean =>
    outgoing.length > 1 &&
    (new Set(outgoing.map(({ when }) => when)).size < outgoing.length ||
      outgoing.some(({ when }) => when === undefined));
  return [
    (nodes.some(forks) || nodes.filter(({ type }) => type === "input").length > 1) &&
      "Branches no longer move in rounds: a node waits for those that were taken, whatever its join was, and an output stops none.",
    nodes.some(({ writes }) => writes) &&
      "State is now memory in the run store, which starts empty: the state file is not read.",
    nodes.some(({ schema, type }) => schema || type === "gate") &&
      "In a prompt, lists, objects and the answers of gates print as JSON on one line, and the reasons that no model gave are worded anew.",
    nodes.some(({ maxInputChars }) => maxInputChars) &&
      "A prompt that is too long is cut at its middle, with a shorter marker.",
    edges.some(({ label }) => label) && "The labels of edges are left out.",
  ].filter((sentence) => sentence !== false);
}
