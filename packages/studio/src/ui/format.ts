export const count = (n: number, noun: string): string =>
  `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function dollars(cost: number | null): string {
  if (cost === null) return "no price";
  if (cost > 0 && cost < 0.0001) return "< $0.0001";
  return `$${cost.toFixed(cost === 0 || cost >= 1 ? 2 : 4).replace(/\B(?=(\d{3})+\.)/g, ",")}`;
}

export function bytes(size: number): string {
  if (size < 1024) return count(size, "byte");
  return size < 2 ** 20 ? `${Math.round(size / 1024)} KB` : `${Number((size / 2 ** 20).toFixed(1))} MB`;
}

const UNITS = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
] as const;

export function duration(ms: number): string {
  const unit = UNITS.find(([size]) => ms >= size);
  return unit ? `${Number((ms / unit[0]).toFixed(1))} ${unit[1]}` : `${Math.max(0, Math.round(ms))} ms`;
}

/** The time of day, with the date unless it is today's. */
export function when(at: number): string {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { timeStyle: "short", dateStyle: isToday ? undefined : "medium" });
}
