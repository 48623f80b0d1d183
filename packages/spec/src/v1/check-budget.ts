import type { Bounds } from "../analysis/bounds.ts";
import { typeOf } from "../nodes/index.ts";
import type { Limits } from "../plan/plan.ts";
import { allNodes, type GraphDraft, type NodeDraft } from "./draft.ts";
import type { Related } from "./place.ts";

const BUDGETS = [
  { key: "max_cost", limit: "maxCost", bound: "cost", unit: "USD" },
  { key: "max_tokens", limit: "maxTokens", bound: "tokens", unit: "tokens" },
  { key: "max_model_calls", limit: "maxModelCalls", bound: "modelCalls", unit: "model calls" },
  { key: "max_steps", limit: "maxSteps", bound: "steps", unit: "steps" },
  { key: "max_units", limit: "maxUnits", bound: "units", unit: "units" },
] as const;

const NO_PRICE =
  'which has no price. Give it a "price" under "models": { input, output } in USD per million tokens.';

export const hasBudget = (limits: Limits): boolean =>
  BUDGETS.some(({ limit }) => limits[limit] !== undefined);

export function checkBudget(root: GraphDraft, limits: Limits, bounds: Bounds): void {
  // Lost requests are rare, and stopping a run that loses many is what a limit is for.
  const most = { ...bounds, ...bounds.noneLost };
  for (const { key, limit, bound, unit } of BUDGETS) {
    const [allowed = Infinity, worst] = [limits[limit], most[bound]];
    if (worst === null || worst <= allowed) continue;
    const amount = worst.toLocaleString("en-US", { maximumSignificantDigits: bound === "cost" ? 4 : 21 });
    const message = `The worst case is ${amount} ${unit}, so a run may fail at this limit. Raise it, or lower a max_visits, max_items, max_turns, max_tokens or retry.`;
    root.place
      .at("limits", key)
      .warning("over-budget", message, undefined, largestShare(root, bounds, bound));
  }
}

function largestShare(root: GraphDraft, { byNode, visits }: Bounds, bound: string): Related[] {
  const shares: [string, number | null][] =
    bound === "steps" || bound === "units"
      ? Object.entries(visits)
      : Object.entries(byNode).map(([id, spend]) => [id, spend[bound as "cost"]]);
  const [id = ""] = shares.sort((a, b) => Number(b[1]) - Number(a[1]))[0] ?? [];
  const place = (root.nodes.get(id) ?? root.finally)?.place;
  const message =
    bound === "steps" || bound === "units" ? "This node runs most often." : "This node takes the most.";
  return place ? [{ place, message, focus: { key: true } }] : [];
}

/**
 * Under `max_cost`, a run fails at its first call to a model without a price, perhaps after it has paid for others.
 * This finds such a model beforehand.
 */
export function checkPrices(root: GraphDraft, limits: Limits): void {
  const cappedAt = (graph: GraphDraft): GraphDraft | undefined => {
    const outer = graph.owner?.graph ?? graph.caller;
    const { maxCost } = outer ? (graph.plan.ownLimits ?? {}) : limits;
    return maxCost === undefined ? outer && cappedAt(outer) : graph;
  };
  const check = ({ node, graph, at }: NodeDraft, capped: GraphDraft): void => {
    const unpriced = node && typeOf(node).modelCalls?.unpriced(node, graph.plan);
    for (const { key, name, problem = NO_PRICE } of unpriced ?? []) {
      const message = `limits.max_cost cannot hold for "${name}", ${problem}`;
      at(key).error("unpriced-model", message, { words: [name] }, [
        { place: capped.place.at("limits", "max_cost"), message: "The limit is set here." },
      ]);
    }
  };
  for (const graph of root.context.graphs) {
    const capped = cappedAt(graph);
    if (capped) for (const draft of allNodes(graph)) check(draft, capped);
  }
}
