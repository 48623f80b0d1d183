import type { MediaUsage, Spending } from "@graph/runtime";
import { disposable, jsonText } from "./json.ts";

/** Whole numbers do without `Intl`, whose first use is slow. */
export const number = (value: number): string =>
  Number.isSafeInteger(value)
    ? String(value).replace(/\B(?=(\d{3})+$)/g, ",")
    : value.toLocaleString("en-US");

export function plural(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function dollars(cost: number | null): string {
  if (cost === null) return "unpriced";
  if (cost > 0 && cost < 0.0001) return "<$0.0001";
  return `$${cost.toFixed(cost > 0 && cost < 1 ? 4 : 2).replace(/\B(?=(\d{3})+\.)/g, ",")}`;
}

export function spent({
  inputTokens,
  outputTokens,
  cost,
  isMock,
}: Omit<Spending, "modelCalls"> & { isMock?: boolean }): string {
  return `${plural(inputTokens + outputTokens, "token")}, ${isMock ? "nothing spent" : dollars(cost)}`;
}

/** For a call that transcribes or generates. */
export function used(usage: MediaUsage, cost: number | null): string {
  const { seconds, characters, images, inputTokens = 0, outputTokens = 0 } = usage;
  const amounts = {
    second: seconds,
    character: characters,
    picture: images,
    token: inputTokens + outputTokens,
  };
  const counted = Object.entries(amounts).flatMap(([noun, count]) => (count ? plural(count, noun) : []));
  return [...counted, dollars(cost)].join(", ");
}

export function duration(ms: number): string {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 120) return `${seconds.toFixed(1)}s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)}h` : `${Math.round(seconds / 86_400)}d`;
}

/** A duration that may be well under a second. */
export const time = (ms: number): string => (ms < 1000 ? `${Math.round(ms)}ms` : duration(ms));

export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+/, "");
}

/** Text as it is, and any other value as JSON. */
export function valueText(value: unknown): string {
  return typeof value === "string" ? disposable(value) : jsonText(value, 2);
}

/** The start of a value, on one line. */
export function excerpt(value: unknown, length = 80): string {
  const text = typeof value === "string" ? disposable(value) : jsonText(value);
  // Word by word, so that the rest of a long text is neither read nor kept in memory.
  let line = "";
  for (const [word] of text.matchAll(new RegExp(`\\S{1,${length + 1}}`, "g"))) {
    line = [...(line && `${line} `), ...word].join("");
    if (line.length > length) break;
  }
  return line.length > length ? `${line.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…` : line;
}

export function indent(text: string, width = 2): string {
  return text.replace(/^(?=.)/gm, " ".repeat(width));
}

export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
