import { getOwn, type JsonSchema } from "../json/values.ts";
import type { CompiledNode } from "./compile-graph.ts";
import { parseExpression } from "./expression.ts";
import { successors } from "./plan.ts";
import { scanTemplate } from "./template.ts";
import type { PlainPath } from "./translate.ts";

// Which of a form's required fields each choice needs. In doubt, it needs them all.

/** By choice, the required fields that an answer with that choice must have. */
export type Needs = Readonly<Record<string, readonly string[]>>;

/** Stands for the answer as a whole. */
const ALL = Symbol("all");
/** Stands for a function with arguments, which can still read a result without a word of it in the graph. */
const FUNCTION = Symbol("function");
type Read = string | number | typeof ALL | typeof FUNCTION;

/** The form as it is for one choice. */
export function formFor(
  { form, needs }: { form: JsonSchema | null; needs?: Needs },
  choice: unknown,
): JsonSchema | null {
  const needed = typeof choice === "string" ? getOwn(needs, choice) : undefined;
  return form && needed ? { ...form, required: ["choice", ...needed] } : form;
}

/** What the expressions in a part of a plan read. A child graph has names of its own. */
export function pathsIn(part: unknown, key = ""): PlainPath[] {
  if (typeof part === "object" && part !== null)
    return Object.entries(part).flatMap(([name, each]) =>
      name === "graph" && Array.isArray(each?.nodes) ? [] : pathsIn(each, name),
    );
  if (typeof part !== "string") return [];
  const sources = scanTemplate(part).parts.flatMap((each) =>
    typeof each === "string" ? [] : each.expression,
  );
  return [...sources, ...(key === "if" || key === "when" ? [part] : [])].flatMap((source) => {
    try {
      return parseExpression(source).paths;
    } catch {
      // Validation has read every expression, so this is text that only looks like one.
      return [];
    }
  });
}

/** What `paths` read of the answer of the node `id`, which is also known as `alias`. */
function readsOf(paths: PlainPath[], id: string, alias?: string): Read[] {
  return paths.flatMap(([root, first, second]): Read[] => {
    if (root === alias) return [first ?? ALL];
    if (root !== "results" && root !== "received") return [];
    return first === undefined ? [ALL] : first === id ? [second ?? ALL] : [];
  });
}

function functionsOf({ features, each }: CompiledNode): Read[] {
  const { handler, builtIn, tools } = features;
  // Code with no arguments has only the results to work from.
  if (builtIn || (handler && Object.keys(handler.with).length === 0)) return [ALL];
  if (handler || tools?.length) return [FUNCTION];
  return each ? functionsOf(each) : [];
}

/** `from`, and all that `onward` leads to. */
function reach(from: CompiledNode[], onward: (node: CompiledNode) => CompiledNode[]): Set<CompiledNode> {
  const found = new Set(from);
  for (const node of found) for (const next of onward(node)) found.add(next);
  return found;
}

/** By choice, what may read the answer once that choice is made. */
function readsByChoice(ask: CompiledNode): Map<string, Set<Read>> {
  const { graph, plan } = ask;
  const { id, set, remember, prompt } = { prompt: "", ...plan };
  const after = (node: CompiledNode): CompiledNode[] =>
    successors(node.plan).flatMap((next) => graph.byId.get(next) ?? []);
  // Its next visit replaces the answer.
  const onward = (node: CompiledNode): CompiledNode[] =>
    node === ask ? ask.onFailure.map(({ to }) => to) : after(node);
  const readsIn = (node: CompiledNode, isNext: boolean): Read[] => {
    const { chat } = (node.each ?? node).features;
    // A node that is passed over hands the answer on.
    if (isNext && node.plan.when !== undefined) return [ALL];
    if (isNext && chat && chat.prompt === undefined) return [ALL];
    const paths = pathsIn(node === ask ? prompt : node.plan);
    return [...functionsOf(node), ...readsOf(paths, id, isNext ? "previous" : undefined)];
  };

  const senders = new Map(graph.nodes.map((node) => [node, [] as CompiledNode[]]));
  for (const node of graph.nodes) for (const next of after(node)) senders.get(next)?.push(node);
  const before = reach([ask], (node) => senders.get(node) ?? []);
  const beside = [
    ...reach(
      graph.start.map(({ to }) => to),
      onward,
    ),
  ].filter((node) => !before.has(node));
  const always: Read[] = [
    ...readsOf(pathsIn(set), id, "result"),
    ...readsOf(pathsIn([graph.plan.returns, ...beside.map((node) => node.plan)]), id),
    ...(graph.finally ? readsIn(graph.finally, false) : []),
  ];
  if (remember) always.push(ALL);

  return new Map(
    [...(ask.choices ?? [])].map(([choice, edges]) => {
      const next = edges.map(({ to }) => to);
      const reached = [...reach(next, onward)];
      const reads = new Set([...always, ...reached.flatMap((node) => readsIn(node, next.includes(node)))]);
      // Without an output node, the graph gives the result of the last node in the file that ran.
      if (graph.outputs.length === 0 && !next.some(({ index }) => index >= ask.index)) reads.add(ALL);
      return [choice, reads];
    }),
  );
}

function findNeeds(ask: CompiledNode): Needs | undefined {
  const required = ask.features.question?.form?.required?.filter((field) => field !== "choice") ?? [];
  if (required.length === 0 || !ask.choices || ask.index < 0 || ask.graph.plan.schedule) return undefined;
  const byChoice = [...readsByChoice(ask)];
  const isRead = (what: Read): boolean => byChoice.some(([, reads]) => reads.has(what));
  // With neither of these, a field that no branch names is asked for the record.
  const isForRecord = !isRead(ALL) && !isRead(FUNCTION);
  const needs = byChoice.map(([choice, reads]): [string, string[]] => {
    const isNeeded = (field: string): boolean =>
      reads.has(ALL) || reads.has(field) || (!isRead(field) && (isForRecord || reads.has(FUNCTION)));
    return [choice, required.filter(isNeeded)];
  });
  return needs.some(([, fields]) => fields.length < required.length) ? Object.fromEntries(needs) : undefined;
}

const known = new WeakMap<CompiledNode, Needs | undefined>();

/** Undefined unless some choice of the node's question can do without a required field. */
export function needsOf(node: CompiledNode): Needs | undefined {
  if (!known.has(node)) known.set(node, findNeeds(node));
  return known.get(node);
}
