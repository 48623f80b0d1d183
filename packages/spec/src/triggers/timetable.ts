import type { CronTrigger } from "./trigger.ts";

const SECOND = 1000;
const HOUR = 3_600_000;
const DAY = 24 * HOUR;

/** The times of a cron trigger, in milliseconds since the epoch. Each is a whole second. */
export interface Timetable {
  /** The first tick after this time. Infinity if there is none. */
  next(after: number): number;
  /** The last tick that is after `after` and no later than `until`. */
  latest(after: number, until: number): number | undefined;
}

/** Throws if the pattern or the timezone is not valid. */
export async function timetableOf(trigger: Pick<CronTrigger, "cron" | "timezone">): Promise<Timetable> {
  const { Cron, CronPattern } = await import("croner");
  const { cron, timezone } = trigger;
  const offsetAt = offsetsOf(timezone);
  const [onWall, inZone] = [new Cron(cron, { utcOffset: 0 }), new Cron(cron, { timezone })];
  const isEveryHour = new CronPattern(cron).hour.every(Boolean);

  // Croner keeps a pattern with one time of day right when clocks change. With more, as in `0 2,14 * * *`, it gives a
  // repeated time twice and a skipped one never. So it finds the times on the wall, and they are placed here.
  function nextOnWall(after: number): { at: number; skippedMs: number } {
    for (let wall = after + offsetAt(after); ; ) {
      wall = onWall.nextRun(new Date(wall))?.getTime() ?? Infinity;
      if (wall === Infinity) return { at: Infinity, skippedMs: 0 };
      const placed = place(wall, offsetAt);
      if (placed.at > after) return placed;
    }
  }

  function next(after: number): number {
    const { at, skippedMs } = nextOnWall(after);
    if (!isEveryHour) return at;
    // Such a pattern keeps its pace through an hour that is repeated or skipped. Lord Howe skips only half of one.
    const paced = inZone.nextRun(new Date(after))?.getTime() ?? Infinity;
    return skippedMs % HOUR === 0 ? paced : Math.min(at, paced);
  }

  return {
    next,
    latest(after, until) {
      if (next(after) > until) return undefined;
      return firstSecond(after, until, (time) => next(time) > until);
    },
  };
}

/** Gives how far the zone's clock is ahead of UTC at a time. */
function offsetsOf(timeZone: string): (time: number) => number {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  return (time) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60 * SECOND;
  };
}

/** When the clock first shows a time, or jumps past it. */
function place(wall: number, offsetAt: (time: number) => number): { at: number; skippedMs: number } {
  const [before, after] = [offsetAt(wall - DAY), offsetAt(wall + DAY)];
  const offset = [before, after].find((each) => offsetAt(wall - each) === each);
  if (offset !== undefined) return { at: wall - offset, skippedMs: 0 };
  const at = firstSecond(wall - after, wall - before, (time) => offsetAt(time) !== before);
  return { at, skippedMs: after - before };
}

/** The whole second at which `holds` turns true. It is false at `from` and true at `to`. */
function firstSecond(from: number, to: number, holds: (time: number) => boolean): number {
  let [low, high] = [Math.floor(from / SECOND), Math.floor(to / SECOND)];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle * SECOND)) high = middle;
    else low = middle;
  }
  return high * SECOND;
}

/** A tick as templates and logs have it, such as 2030-01-31T08:00:00Z. */
export const tickText = (tick: number): string => new Date(tick).toISOString().replace(".000", "");
