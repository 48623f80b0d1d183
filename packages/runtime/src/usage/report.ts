import { checkOptions, didYouMean, GraphError } from "@graph/spec/errors";
import type { UsageTotal } from "../extensions/store.ts";
import type { Engine } from "../runs/engine.ts";
import { checkName } from "../runs/names.ts";
import { dayOf } from "./days.ts";
import type { UsageGroup, UsageQuery, UsageReport, UsageRow, UsageSum } from "./types.ts";

const GROUPS: readonly UsageGroup[] = ["day", "graph", "model", "namespace"];
/** Costs are added as whole billionths of a dollar, so that 0.1 and 0.2 make 0.3 in any order. */
const PARTS_OF_A_DOLLAR = 1e9;

export async function reportUsage(engine: Engine, query: UsageQuery): Promise<UsageReport> {
  engine.assertOpen();
  checkOptions("usage()", query, ["by", "since", "until", "namespace"]);
  const { namespace } = query;
  checkName("namespace", namespace);
  const by = groupsOf(query.by ?? ["day"]);
  const [since, until] = (["since", "until"] as const).map((key) => dayOf(key, query[key], engine.now()));
  if (since && until && since > until)
    throw new GraphError("invalid-call", `"since" is ${since}, which is after "until", ${until}.`);

  // A call that is in flight has only a reservation.
  const totals = (await engine.store.usage({ namespace, since, until })).filter(
    ({ calls, cost }) => calls > 0 || cost > 0,
  );
  const groups = new Map<string, UsageTotal[]>();
  for (const each of by.length > 0 ? totals : []) {
    const name = JSON.stringify(by.map((key) => each[key]));
    if (!groups.get(name)?.push(each)) groups.set(name, [each]);
  }
  const rows = Array.from(groups.values(), (group): UsageRow => {
    const names = by.map((key) => [key, group[0]?.[key]]);
    return { ...Object.fromEntries(names), ...sumOf(group) };
  });
  rows.sort((a, b) => {
    const key = by.find((each) => a[each] !== b[each]) as UsageGroup;
    return (a[key] as string) < (b[key] as string) ? -1 : 1;
  });
  return { by, ...(since && { since }), ...(until && { until }), rows, total: sumOf(totals) };
}

function groupsOf(by: readonly UsageGroup[]): UsageGroup[] {
  const known = `Usage is grouped by any of ${GROUPS.join(", ")}.`;
  if (!Array.isArray(by)) throw new GraphError("invalid-call", `"by" must be a list. ${known}`);
  for (const name of by) {
    if (!GROUPS.includes(name))
      throw new GraphError(
        "invalid-call",
        `"${name}" is no group of usage.${didYouMean(String(name), GROUPS)}`,
      );
  }
  return [...new Set(by)];
}

function sumOf(totals: readonly UsageTotal[]): UsageSum {
  const sum = (key: keyof UsageSum, scale = 1): number =>
    totals.reduce((all, each) => all + Math.round(each[key] * scale), 0) / scale;
  const [calls, unpricedCalls, cost] = [sum("calls"), sum("unpricedCalls"), sum("cost", PARTS_OF_A_DOLLAR)];
  return {
    calls,
    unpricedCalls,
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    cost: calls > 0 && unpricedCalls === calls && cost === 0 ? null : cost,
  };
}
