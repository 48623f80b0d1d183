import type { RowResult } from "../types.ts";

const MISSING_KEYS = ["missing-key", "missing-env"];
const OUTAGES = new Set([
  ...MISSING_KEYS,
  "auth-failed",
  "connection-failed",
  "model-silent",
  "model-not-found",
  "quota-spent",
  "rate-limited",
  "server-error",
  "stream-cut",
]);

export interface Outage {
  code: string;
  message: string;
}

/** Why a model of the run, or a judge, gave no answer. The 0 that this scores says nothing of the graph. */
export function outageOf({ error, scores }: RowResult): Outage | undefined {
  const ofScores = Object.values(scores).map(({ code = "", reason = "" }) => ({ code, message: reason }));
  return (error ? [error] : ofScores).find(({ code }) => OUTAGES.has(code));
}

export const isMissingKey = ({ code }: Outage): boolean => MISSING_KEYS.includes(code);
