import type { ErrorInfo } from "@graph/spec/errors";
import type { Items, Visit } from "./run.ts";

// Whether enough of a map's items, or of the branches that a node joins, have succeeded.

export const TOO_FEW_OK = "too-few-ok";
const MOST_REASONS = 5;

export function tooFewItems(map: Visit, { values, failed, passedOver }: Items): ErrorInfo | undefined {
  const { minOk } = map.node.plan;
  if (minOk === undefined) return undefined;
  const failures = failed.flatMap((item) => item ?? []);
  return shortfall(map, minOk, { noun: "items", total: values.length, failures, passedOver });
}

export function tooFewBranches(join: Visit, minOk: number): ErrorInfo | undefined {
  const { messages, node, exhausted } = join;
  // A loop's head has counted its branches when the loop began.
  if (node.each || exhausted || messages.every(({ isBack }) => isBack)) return undefined;
  const failures = messages.flatMap(({ failed }) => failed ?? []);
  const passedOver = messages.filter(({ handedOn }) => handedOn).length;
  return shortfall(join, minOk, { noun: "branches", total: messages.length, failures, passedOver });
}

function shortfall(
  visit: Visit,
  minOk: number,
  {
    noun,
    total,
    failures,
    passedOver,
  }: { noun: string; total: number; failures: Visit[]; passedOver: number },
): ErrorInfo | undefined {
  const succeeded = total - failures.length - passedOver;
  // In a dry run, placeholders decide how long a list is and which conditions hold.
  if (succeeded >= minOk || (visit.frame.run.start.dryRun && failures.length === 0)) return undefined;
  const unnamed = failures.length - MOST_REASONS;
  const sentences = [
    `${succeeded} of ${total} ${noun} succeeded, and min_ok is ${minOk}.`,
    ...failures
      .slice(0, MOST_REASONS)
      .map(({ path, error }) => `"${path}" failed: ${error?.message.trim().replace(/\.$/, "")}.`),
    ...(unnamed > 0 ? [`${unnamed} more failed.`] : []),
    ...(passedOver > 0 ? [`${passedOver} ${passedOver === 1 ? "was" : "were"} passed over.`] : []),
  ];
  return { code: TOO_FEW_OK, message: sentences.join(" ") };
}
