import type { Bounds, Plan } from "@graph/spec";
import { featuresOf } from "@graph/spec/plan";
import { dollars, number, table } from "./format.ts";

type Gap = Bounds["unknown"][number];

const LEADERS = 3;
const MOST_NAMED = 3;
const ADVICE: Record<string, string> = {
  max_input_chars: 'Set "max_input_chars" there or under "defaults"',
  model: 'Set "model" there or under "defaults"',
  "limits.max_tokens": 'Set limits.max_tokens, or give its model a "context" under "models"',
  price: 'Give it a "price" under "models"',
  system: 'Move that text from "system" to "prompt", or set limits.max_tokens',
};

/** The most that a run can take, the nodes that take most of it, and how to learn what is not known. */
export function worstCase(bounds: Bounds, { limits, nodes, format }: Plan): string {
  const { steps, modelCalls, tokens, cost, byNode, visits, unknown } = bounds;
  const leaders = (measure: "modelCalls" | "tokens" | "cost"): [string, number | null][] =>
    Object.entries(byNode).map(([id, spend]) => [id, spend[measure]]);
  const row = (
    label: string,
    most: number | null,
    limit: number | undefined,
    shares: [string, number | null][],
    show: (amount: number) => string = number,
  ): string[] => {
    if (most === null) return [label, "unknown"];
    const largest = shares.flatMap(([id, share]) => (share && share !== limit ? { id, share } : []));
    largest.sort((a, b) => b.share - a.share);
    const named = largest.slice(0, LEADERS).map(({ id, share }) => `${id} ${show(share)}`);
    const capped = limit === undefined || limit > most ? "" : ` (limit ${show(limit)})`;
    return [label, show(most) + capped, named.join(", ")];
  };

  const repeated = Object.entries(visits).filter(([, most]) => most !== 1);
  const [label = "", total = "", named] = row("visits", steps, limits.maxSteps, repeated);
  const nests = nodes.map(featuresOf).some(({ items, child }) => items || child);
  const rows = [[label, total, [named, nests && "items and children included"].filter(Boolean).join("; ")]];
  rows.push(row("model calls", modelCalls, limits.maxModelCalls, leaders("modelCalls")));
  if (modelCalls !== 0) {
    rows.push(row("tokens", tokens, limits.maxTokens, leaders("tokens")));
    // Up, since it is a bound.
    rows.push(row("cost", cost, limits.maxCost, leaders("cost"), (usd) => dollars(roundedUp(usd))));
  }
  const open = unknown.filter(({ bound }) => bounds[bound] === null || cost === null);
  const lines = table(rows).map((line) => `  ${line}`);
  const notes = [
    ...withoutLosses(bounds),
    ...aboutCost(bounds, limits.maxCost, format),
    ...explain(open, format),
  ];
  return ["At most:", ...lines, ...notes].join("\n");
}

/** Why a bound is far above what a run will cost. */
function aboutCost(
  { cost, wholeContext }: Bounds,
  limit: number | undefined,
  format: string | undefined,
): string[] {
  if (!cost || cost === limit) return [];
  if (limit !== undefined && limit < cost)
    return [`A run stops before it costs more than its limit of ${dollars(limit)}.`];
  if (wholeContext.length === 0) return [];
  const advice = format ? "" : " Set limits.max_cost to cap it.";
  return [
    `Nothing limits the input of ${someOf(wholeContext)}, so each call counts as the model's whole context.`,
    `A run is likely to cost far less.${advice}`,
  ];
}

function someOf(nodes: readonly string[]): string {
  const others = nodes.length > MOST_NAMED ? ` and ${nodes.length - MOST_NAMED} more` : "";
  return nodes.slice(0, MOST_NAMED).join(", ") + others;
}

function withoutLosses({ tokens, cost, noneLost }: Bounds): string[] {
  const lower = [
    noneLost.tokens !== null && noneLost.tokens !== tokens && `${number(noneLost.tokens)} tokens`,
    noneLost.cost !== null && noneLost.cost !== cost && dollars(roundedUp(noneLost.cost)),
  ].filter(Boolean);
  return lower.length > 0 ? [`If no request is lost and sent again: ${lower.join(" and ")}.`] : [];
}

function roundedUp(usd: number): number {
  const scale = usd < 1 ? 1e4 : 100;
  return Math.ceil(usd * scale - 1e-6) / scale;
}

function explain(gaps: readonly Gap[], format: string | undefined): string[] {
  const groups = new Map<string, { gap: Gap; nodes: Set<string> }>();
  for (const gap of gaps) {
    const group = groups.get(gap.reason) ?? { gap, nodes: new Set() };
    groups.set(gap.reason, group);
    group.nodes.add(gap.node);
  }
  return Array.from(groups.values(), ({ gap: { key, reason }, nodes }) => {
    const named = someOf([...nodes]);
    // The keys are those of version 1, which an imported file would refuse.
    const advice = format
      ? 'To bound it, rewrite the file with "graph convert"'
      : (ADVICE[key] ?? `Set ${key}`);
    return `${nodes.size > 1 ? `Each of ${named}` : named} ${reason}. ${advice}.`;
  });
}
