import { GraphError } from "@graph/spec/errors";
import { durationMs } from "../durations.ts";

const WITH_ZONE = /^\d{4}-\d\d-\d\d(T\d\d:\d\d[\d:.]*(Z|[+-]\d\d:\d\d))?$/;

/** The day in UTC that a date, a time or an age falls on. */
export function dayOf(option: string, given: unknown, now: number): string | undefined {
  if (given === undefined) return undefined;
  const day = new Date(timeOf(given, now)).toJSON()?.slice(0, 10);
  if (/^\d{4}-/.test(day)) return day;
  throw new GraphError(
    "invalid-call",
    `"${option}" must be a date such as 2030-01-31, or an age such as 30d.`,
  );
}

function timeOf(given: unknown, now: number): number {
  if (typeof given !== "string") return typeof given === "number" ? given : Number.NaN;
  if (!WITH_ZONE.test(given)) return Math.max(now - durationMs(given), 0);
  const date = given.slice(0, 10);
  // The parser takes 31 February for a day in March.
  return new Date(date).toJSON()?.startsWith(date) ? Date.parse(given) : Number.NaN;
}
