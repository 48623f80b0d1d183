import { isObject, toText } from "@graph/spec/json";
import type { Failure } from "./failure.ts";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** How long the vendor asks to be left alone. The most exact source comes first. */
export function retryAfterMs({ headers, details, message }: Failure): number | undefined {
  const all = new Map<string, string>();
  headers?.forEach((value, name) => void all.set(name, value));
  // OpenRouter repeats its headers in the body, which is all that a stream has.
  for (const each of details)
    for (const [name, value] of Object.entries(isObject(each.headers) ? each.headers : {}))
      all.set(name.toLowerCase(), toText(value));
  const wait = [
    Number.parseFloat(all.get("retry-after-ms") ?? all.get("x-ms-retry-after-ms") ?? ""),
    msUntil(all.get("retry-after")),
    ...details.map((each) => msUntil(toText(each.retryDelay ?? each.retry_after_seconds))),
    msUntil(/(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|[smh]))+)/i.exec(message)?.[1]),
    msUntilReset(all),
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

/** Every allowance has a header for when it is full again. Only those that have run out count. */
function msUntilReset(headers: ReadonlyMap<string, string>): number {
  const waits = [...headers]
    .filter(([name]) => /ratelimit.*-reset/.test(name))
    .filter(([name]) => Number(headers.get(name.replace("reset", "remaining")) ?? 0) <= 0)
    .map(([, value]) => msUntil(value));
  return Math.max(...waits.filter(Number.isFinite));
}

/** From seconds, a duration such as `1m2.5s`, a date, or a Unix time in seconds or milliseconds. */
function msUntil(text = ""): number {
  if (/^[\d.]+$/.test(text)) {
    const number = Number(text);
    if (number < 1e9) return number * 1000;
    return (number < 1e12 ? number * 1000 : number) - Date.now();
  }
  if (/\d:\d/.test(text)) return Date.parse(text) - Date.now();
  const parts = [...text.matchAll(/([\d.]+) ?(ms|[smh])/g)];
  if (parts.length === 0) return Number.NaN;
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] as number), 0);
}
