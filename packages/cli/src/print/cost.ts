import { costliest, type Usage } from "@graph/runtime";
import { dollars, number, plural, table } from "./format.ts";

export function costTable(usage: Usage): string {
  const rows = [...costliest({ usage }, Infinity), { node: "total", ...usage }].map(
    ({ node, modelCalls, inputTokens, outputTokens, cost }) => [
      node,
      ...[modelCalls, inputTokens, outputTokens].map(number),
      dollars(cost),
    ],
  );
  const lines = table([
    ["NODE", "CALLS", "TOKENS IN", "TOKENS OUT", usage.isMock ? "COST IF REAL" : "COST"],
    ...rows,
  ]);
  return [...lines, usage.isMock ? "No model was called, so nothing was spent." : unreported(usage)]
    .filter(Boolean)
    .join("\n");
}

/** What the other figures leave out, or else nothing. */
export function unreported({ unreported: lost, isMock }: Pick<Usage, "unreported" | "isMock">): string {
  if (!lost || isMock) return "";
  const most = plural(lost.tokens, "token") + (lost.cost > 0 ? ` and ${dollars(lost.cost)}` : "");
  if (lost.tokens === 0)
    return `${plural(lost.calls, "call")} may have cost up to ${dollars(lost.cost)} more.`;
  return `${plural(lost.calls, "call")} reported no usage, and may have taken up to ${most} more.`;
}
