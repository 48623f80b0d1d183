// cel-js works these out in the process's time zone, so a run would give other values on another machine.

const DAY_MS = 86_400_000;

/** The time whose UTC fields show what a clock in `timeZone` shows at `time`. */
export function inZone(time: Date, timeZone: string): Date {
  const shown = time.toLocaleString("en-US", { timeZone, timeZoneName: "longOffset" });
  const [, sign = "+", hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d+):(\d+):?(\d+)?/.exec(shown) ?? [];
  const offset = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000;
  return new Date(time.getTime() + (sign === "+" ? offset : -offset));
}

/** From 0. */
export function dayOfYear(time: Date): bigint {
  const firstDay = new Date(time).setUTCMonth(0, 1);
  return BigInt((time.getTime() - firstDay) / DAY_MS);
}

/** What `timestamp` is about to read. A time of day without an offset is in UTC. */
export const withOffset = (value: unknown): unknown =>
  typeof value === "string" && /[T ]\d\d:\d\d:\d\d\.\d+$/.test(value) ? `${value}Z` : value;
