import { messageOf } from "../errors/graph-error.ts";
import { didYouMean } from "../errors/suggest.ts";
import type { Place } from "../v1/place.ts";
import { timetableOf } from "./timetable.ts";

const FIELDS =
  'Write minute, hour, day, month and weekday, as in "0 9 * * MON-FRI". A sixth field, for seconds, goes first.';

export function checkTimezone(timezone: string, place: Place): void {
  try {
    new Intl.DateTimeFormat("en", { timeZone: timezone }).format();
    // Only some versions of Node take an offset.
    if (/^[a-z]/i.test(timezone)) return;
  } catch {}
  const zones = Intl.supportedValuesOf("timeZone");
  const ofCity = zones.find((zone) => zone.toLowerCase().endsWith(`/${timezone.toLowerCase()}`));
  const advice = ofCity ? ` Did you mean "${ofCity}"?` : didYouMean(timezone, zones);
  place.error(
    "invalid-trigger",
    `There is no timezone "${timezone}".${advice || " Write a name such as Europe/Berlin, or UTC."}`,
  );
}

export async function checkCron(cron: string, place: Place): Promise<void> {
  const problem = await problemOf(cron);
  if (problem) place.error("invalid-trigger", `"${cron}" ${problem}`);
}

async function problemOf(cron: string): Promise<string | undefined> {
  const { length } = cron.split(" ");
  // Croner would also take a date, or a seventh field for the year.
  if (cron.includes(":") || (!/^@\w+$/.test(cron) && length !== 5 && length !== 6))
    return `is not a cron pattern. ${FIELDS}`;
  try {
    const { next } = await timetableOf({ cron, timezone: "UTC" });
    return next(0) === Infinity ? "never fires, since no month has such a day. Change the day." : undefined;
  } catch (error) {
    const reason = messageOf(error)
      .replace(/^Cron\w*: /, "")
      .replace(/configuration entry \d+ \((.*)\)/, '"$1"')
      .replace(/\.$/, "");
    return `is not a cron pattern: ${reason}. ${FIELDS}`;
  }
}
