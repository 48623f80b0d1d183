import { stringify } from "yaml";
import { unreported } from "../print/cost.ts";
import { duration, indent, number, plural, spent as spentText } from "../print/format.ts";
import { writtenEntry } from "./entry.ts";
import type { Finding, Report } from "./probe.ts";
import type { ProblemKind } from "./problems.ts";
import { tokenCapOf } from "./trials.ts";

const HEADINGS: Record<ProblemKind, string> = {
  key: "The key is missing or was not accepted.",
  quota: "The account has no quota for this model.",
  name: "The server has no such model, or the address is wrong.",
  setup: "The model is not set up.",
  outage: "The server did not answer, which says nothing of the model's features.",
  cap: "The next call's worst case does not fit under the cap, which --max-cost raises.",
  interrupted: "The probe was stopped.",
};

const NAME_WIDTH = 19;
const STATUS_WIDTH = 10;

function linesOf({ name, status, detail, setting, without }: Finding): string {
  const written =
    setting && stringify(setting, { collectionStyle: "flow", lineWidth: 0 }).trim().slice(2, -2);
  const text = setting ? `With ${written}\n${detail}\nWithout it: ${without}` : detail;
  return (
    name.padEnd(NAME_WIDTH) +
    status.padEnd(STATUS_WIDTH) +
    indent(text, NAME_WIDTH + STATUS_WIDTH).trimStart()
  ).trimEnd();
}

/** Whether the entry is worth pasting. */
export const hasReplied = ({ checks: [reply] }: Report): boolean =>
  reply?.status !== "untested" && reply?.status !== "fails";

export function reportText(report: Report, alias: string, maxCost: number, ms: number): string {
  const { checks, problem, entry, spent } = report;
  const cap = spent.cost === null ? `${number(tokenCapOf(entry))} tokens` : `$${maxCost}`;
  const lost = spent.unreported.calls > 0 ? unreported(spent) : "";
  return [
    checks.some(({ status }) => status !== "untested") && checks.map(linesOf).join("\n"),
    problem && `${HEADINGS[problem.kind]}\n${problem.code}: ${problem.message}`,
    spent.inputTokens + spent.outputTokens + spent.unreported.calls === 0
      ? "Nothing was spent."
      : `${plural(spent.modelCalls, "call")} in ${duration(ms)}: ${spentText(spent)}, under a cap of ${cap}. ${lost}`.trimEnd(),
    hasReplied(report) && stringify({ models: { [alias]: writtenEntry(entry) } }, { lineWidth: 0 }),
  ]
    .filter(Boolean)
    .join("\n\n");
}
