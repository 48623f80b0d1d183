import { type Trigger, tickText, timetableOf } from "@graph/spec/internal";

export type ShownTrigger =
  { cron: string; timezone: string; next: string[] } | { webhook: string; secret_env: string };

const TIMES_SHOWN = 3;

export async function shownTrigger(trigger: Trigger): Promise<ShownTrigger> {
  if ("webhook" in trigger) return { webhook: trigger.webhook, secret_env: trigger.secretEnv };
  const timetable = await timetableOf(trigger);
  const next: string[] = [];
  for (let time = Date.now(); next.length < TIMES_SHOWN; next.push(tickText(time)))
    time = timetable.next(time);
  return { cron: trigger.cron, timezone: trigger.timezone, next };
}

export function triggerLines(shown: ShownTrigger): string {
  if ("webhook" in shown) return `Runs at POST /hooks/${shown.webhook}, signed with ${shown.secret_env}.`;
  const { cron, timezone: timeZone, next } = shown;
  const lines = next.map((tick) => {
    const time = new Date(tick);
    // Sweden writes dates as ISO 8601 does.
    const local = `${time.toLocaleDateString("en", { timeZone, weekday: "short" })} ${time.toLocaleString("sv", { timeZone })}`;
    return timeZone === "UTC" ? `  ${local}` : `  ${local}  (${tick})`;
  });
  return [`Runs at "${cron}" (${timeZone}), next on:`, ...lines].join("\n");
}
