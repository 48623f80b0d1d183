import { findLoops, findUnboundedLoops, Wiring } from "@graph/spec/internal";
import { isList } from "@graph/spec/json";
import { asksModel, type LooperEdge, type LooperGraph, type LooperNode } from "./graph.ts";
import { routesOf } from "./lower.ts";
import { member } from "./python/values.ts";

/** Only the latest choices on the way to a node are compared, which keeps the search linear. */
const MOST_CHOICES = 64;

/** Warns of what graph_looper accepts, and then runs in a way that nobody would expect. */
export function warnOfPitfalls({ nodes }: LooperGraph): void {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const wiring = new Wiring(
    nodes.map((node) => ({ id: node.id, onExhausted: node.onExhausted, ...routesOf(node) })),
    nodes.flatMap(({ id, type }) => (type === "input" ? id : [])),
  );
  const outermost = new Map<string, string>();
  const loops = findLoops(wiring) ?? [];
  for (const { head, nodes: members, parent } of loops) {
    const around = parent === undefined ? head : (outermost.get(loops[parent]?.head ?? "") as string);
    for (const id of members) outermost.set(id, around);
  }
  const staysInLoop = ({ from, to }: LooperEdge): boolean =>
    outermost.has(from) && outermost.get(from) === outermost.get(to);
  const endless = new Set(findUnboundedLoops(wiring).flat());

  for (const node of nodes) {
    warnOfLabels(node);
    if (node.type === "gate") warnOfGate(node, endless.has(node.id), staysInLoop);
    for (const edge of outermost.has(node.id) ? node.outgoing : []) {
      if (edge.when !== undefined || staysInLoop(edge)) continue;
      edge.place.warning(
        "loop-leak",
        `Every pass of the loop sends a message to "${edge.to}", so work can go on, or an output end the run, before the loop has. Leave the loop by a gate's choice.`,
      );
    }
  }
  warnOfJoins(byId, staysInLoop);
}

function warnOfLabels({ id, type, labelFrom, outgoing }: LooperNode): void {
  for (const { when, place } of type === "gate" ? [] : outgoing) {
    if (when === undefined) continue;
    if (labelFrom === undefined)
      place
        .at("when")
        .warning(
          "dead-edge",
          `"${id}" has no label, so this edge is never taken. Remove "when", or give an agent or a transform "label_from".`,
        );
    else if (labelFrom.startsWith("data.") && /^(true|false)$/.test(when))
      place
        .at("when")
        .warning(
          "boolean-label",
          `A JSON boolean gives the label True or False. To match one, write when: "${when === "true" ? "True" : "False"}".`,
        );
  }
}

function warnOfGate(node: LooperNode, isEndless: boolean, staysInLoop: (edge: LooperEdge) => boolean): void {
  const { id, schema, onExhausted, maxVisits, outgoing, place } = node;
  if (schema && asksModel(node) && !isList(["properties", "choice", "enum"].reduce(member, schema)))
    place
      .at("output_schema")
      .warning(
        "open-choice",
        'This schema has no "choice" with an "enum", so a model may answer outside the choices, and a dry run fails. Add one.',
      );
  if (!outgoing.some((edge) => edge.when === onExhausted && staysInLoop(edge))) return;
  const at = place.at("on_exhausted");
  if (isEndless)
    at.warning(
      "endless-loop",
      `"${onExhausted}" leads back to "${id}", so the loop spins until a limit fails the run. Force a choice that leaves it.`,
    );
  else
    at.warning(
      "shared-budget",
      `The ${maxVisits} visits of "${id}" span the run: later passes of the loop around it find them spent. Set max_visits with that in mind.`,
    );
}

/** Follows what can run from the inputs, noting for each node the choices that must have been taken first. */
function warnOfJoins(byId: Map<string, LooperNode>, staysInLoop: (edge: LooperEdge) => boolean): void {
  type Turn = readonly [node: string, label: string];
  const turns = new Map<string, Turn[]>();
  const fed = new Map<string, number>();
  const turnsBy = (edge: LooperEdge): Turn[] => {
    const before = turns.get(edge.from) ?? [];
    return edge.when === undefined || staysInLoop(edge) ? before : [...before, [edge.from, edge.when]];
  };
  const warn = ({ id, place }: LooperNode, cause: string): void =>
    place
      .at("id")
      .warning(
        "stuck-join",
        `"${id}" waits for every edge, and ${cause}, so the run stalls. Give it "join: any".`,
      );

  for (const { id, type } of byId.values()) if (type === "input") turns.set(id, []);
  for (const id of turns.keys()) {
    for (const { to } of byId.get(id)?.outgoing ?? []) {
      const node = byId.get(to) as LooperNode;
      const { join, incoming } = node;
      fed.set(to, (fed.get(to) ?? 0) + 1);
      if (fed.get(to) !== (join === "all" ? incoming.length : 1)) continue;
      const ways = join === "all" ? incoming : incoming.filter((edge) => !staysInLoop(edge));
      const needed = join === "all" || ways.length === 1 ? ways.flatMap(turnsBy) : [];
      const taken = new Map(needed);
      const clash = needed.find(([chooser, label]) => taken.get(chooser) !== label);
      if (clash) warn(node, `"${clash[0]}" takes only one of "${clash[1]}" and "${taken.get(clash[0])}"`);
      turns.set(to, clash ? [] : [...taken].slice(-MOST_CHOICES));
    }
  }
  for (const id of fed.keys()) {
    const node = byId.get(id) as LooperNode;
    const back = !turns.has(id) && node.incoming.find((edge) => !turns.has(edge.from) && staysInLoop(edge));
    if (back) warn(node, `"${back.from}" sends nothing until the loop has begun`);
  }
}
