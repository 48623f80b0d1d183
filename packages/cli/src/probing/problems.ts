import type { ErrorInfo } from "@graph/spec/errors";

/** Why a probe could not go on. None of these says anything of the model's features. */
export type ProblemKind = "key" | "quota" | "name" | "setup" | "outage" | "cap" | "interrupted";

export interface Problem {
  kind: ProblemKind;
  code: string;
  message: string;
}

const KINDS: [ProblemKind, RegExp][] = [
  ["key", /^(missing-key|auth-failed)$/],
  ["quota", /^quota-spent$/],
  ["name", /^model-not-found$/],
  ["cap", /^budget-exceeded$/],
  ["interrupted", /^interrupted$/],
  ["outage", /^(rate-limited|overloaded|server-error|connection-failed|stream-cut|timeout)$/],
  [
    "setup",
    /^(bad-base-url|redirected|request-not-sent|unknown-provider|unpriced-model|missing-.*|invalid-(config|plugin|provider)|plugin-failed)$/,
  ],
];

/** Servers also give these for a feature that they lack, as with a 404 for "no endpoint supports tools". */
const AMBIGUOUS = /^(auth-failed|model-not-found|server-error|stream-cut)$/;

export function problemOf(error: ErrorInfo | undefined): Problem | undefined {
  const kind = error && KINDS.find(([, codes]) => codes.test(error.code))?.[0];
  return (
    kind && { kind, code: error.code, message: error.message.replaceAll("limits.max_cost", "--max-cost") }
  );
}

export const mayBeFeature = ({ code }: Problem): boolean => AMBIGUOUS.test(code);
