import type { Flow, Step } from "../analysis/flow.ts";
import { findConcurrent } from "../analysis/overlap.ts";
import { isList } from "../json/values.ts";
import { featuresOf } from "../plan/node-features.ts";
import { accessesOf, EVERYTHING, writesOf } from "./accesses.ts";
import type { GraphDraft, NodeDraft } from "./draft.ts";
import type { Spot } from "./place.ts";

type Spots = ReadonlyMap<NodeDraft, Spot>;

const REDUCERS = "append, merge or sum";

const replacedFields = ({ plan }: GraphDraft): Set<string> =>
  new Set(plan.state.flatMap(({ name, reduce }) => (reduce === "replace" ? name : [])));

/** Reports nodes that can run at once and write the same field, or of which one reads what the other writes. */
export function checkRaces(graph: GraphDraft, flow: Flow): void {
  const { writes, stateReads, resultReads } = accessesOf(graph);
  const stepsOf = (drafts: Iterable<NodeDraft>): Step[] =>
    [...drafts].flatMap(({ id, role }) => (role === "node" && flow.nodes.get(id)) || []);
  const draftOf = (step: Step): NodeDraft => graph.nodes.get(step.node?.id as string) as NodeDraft;
  const concurrent = (these: Iterable<NodeDraft>, those: Iterable<NodeDraft>): [NodeDraft, NodeDraft][] =>
    Array.from(findConcurrent(stepsOf(these), stepsOf(those)), ([one, other]) => [
      draftOf(one),
      draftOf(other),
    ]);

  const replaced = replacedFields(graph);
  for (const [field, writers] of writes) {
    const pairs = replaced.has(field) ? concurrent(writers.keys(), writers.keys()) : [];
    reportConflicts(field, pairs, writers);
  }

  const allWriters: Spots = new Map([...writes.values()].flatMap((spots) => [...spots]));
  for (const [field, readers] of stateReads) {
    const writers = field === EVERYTHING ? allWriters : (writes.get(field) ?? new Map<NodeDraft, Spot>());
    for (const [reader, writer] of concurrent(readers.keys(), writers.keys())) {
      const what = field === EVERYTHING ? "state" : `state.${field}`;
      reportRace(
        readers,
        reader,
        `${what}, which "${writer.id}" writes`,
        writer,
        writers.get(writer) as Spot,
      );
    }
  }
  for (const [id, readers] of resultReads) {
    const source = graph.nodes.get(id);
    const sources = id === EVERYTHING ? graph.nodes.values() : source ? [source] : [];
    for (const [reader, other] of concurrent(readers.keys(), sources))
      reportRace(readers, reader, `the result of "${other.id}"`, other, {
        place: other.place,
        focus: { key: true },
      });
  }
}

function reportConflicts(field: string, pairs: [NodeDraft, NodeDraft][], writers: Spots): void {
  const order = new Map(Array.from(writers.keys(), (draft, at) => [draft, at]));
  const reported = new Set<NodeDraft>();
  for (const pair of pairs) {
    if (pair.every((draft) => reported.has(draft))) continue;
    const [first, second] = pair.toSorted(
      (a, b) => Number(order.get(a)) - Number(order.get(b)),
    ) as typeof pair;
    const { place, focus } = writers.get(second) as Spot;
    const message = `"${first.id}" and "${second.id}" can run at once, and both replace state.${field}, so one value is lost. Give the field a "reduce" (${REDUCERS}), write two fields, or run one after the other.`;
    place.error("write-conflict", message, focus, [
      { ...(writers.get(first) as Spot), message: `"${first.id}" writes it here.` },
    ]);
    reported.add(first).add(second);
  }
}

/** Reports a field that every item of a map replaces. */
export function checkItems(graph: GraphDraft): void {
  const replaced = replacedFields(graph);
  for (const draft of graph.nodes.values()) checkMap(draft, replaced);
  if (graph.finally) checkMap(graph.finally, replaced);
}

function checkMap(draft: NodeDraft, replaced: ReadonlySet<string>): void {
  const { node, each } = draft;
  const items = node && featuresOf(node).items;
  if (!each || !items) return;
  if (items.maxItems < 2 || (isList(items.over) && items.over.length < 2)) {
    checkMap(each, replaced);
    return;
  }
  for (const [field, { place, focus }] of new Map(writesOf(each))) {
    if (!replaced.has(field)) continue;
    const message = `Every item of "${draft.id}" replaces state.${field}, so all values but one are lost. Give the field a "reduce" (${REDUCERS}), or set it on the map from its result.`;
    place.error("write-conflict", message, focus, [
      { place: draft.at("over"), message: "These are the items." },
    ]);
  }
}

function reportRace(readers: Spots, reader: NodeDraft, what: string, other: NodeDraft, spot: Spot): void {
  const { place, focus } = readers.get(reader) as Spot;
  const message = `"${reader.id}" reads ${what}, and the two can run at once, so what it sees depends on timing. ${waitingAdvice(reader, other)}`;
  place.warning("racy-read", message, focus, [{ ...spot, message: `This can run beside "${reader.id}".` }]);
}

function waitingAdvice(reader: NodeDraft, other: NodeDraft): string {
  if (!reader.graph.wiring?.targets(other.id).includes(reader.id))
    return `To wait for it, add "${reader.id}" to the "next" of "${other.id}".`;
  if (reader.wiring?.join === "any") return `To wait for it, remove "join: any" from "${reader.id}".`;
  return `"${other.id}" can run again after it has sent to "${reader.id}", so pass the value in its result and read "previous".`;
}
