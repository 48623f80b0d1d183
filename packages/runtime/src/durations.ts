const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** The milliseconds in a text such as `90m` or `30d`, or NaN. A bare 30 could mean anything, so the unit is required. */
export function durationMs(text: unknown): number {
  const [, amount, unit = ""] = (typeof text === "string" && /^(\d+(?:\.\d+)?)([smhd])$/.exec(text)) || [];
  return Number(amount) * (UNIT_MS[unit] ?? Number.NaN);
}
