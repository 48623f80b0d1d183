import { STATUSES } from "../status.tsx";

const STATUS_NAMES = ["running", "paused", "ok", "failed", "cancelled"] as const;

/** The conditions that have few values, with the label of each. */
export const CHOICES: Record<"status" | "mode", Record<string, string>> = {
  status: Object.fromEntries(STATUS_NAMES.map((name) => [name, STATUSES[name].label])),
  mode: { real: "Real", mock: "Mock", dry: "Dry" },
};

const NAMES = ["id", "graph", "status", "mode", "thread", "from", "to", "path", "forkOf"] as const;

/** As the address has them. `from` and `to` are days where the reader is, both included. */
export type Conditions = Partial<Record<(typeof NAMES)[number], string>>;

/** When a day begins, or NaN if there is no such day. */
function startOf(day: string, daysLater = 0): number {
  const date = new Date(`${day}T00:00`);
  if (!/^\d{4}-\d\d-\d\d$/.test(day) || date.getDate() !== Number(day.slice(8))) return Number.NaN;
  // Not by 24 hours, since clocks change.
  return Math.max(0, date.setDate(date.getDate() + daysLater));
}

function fits(name: keyof Conditions, value: string): boolean {
  if (name === "status" || name === "mode") return Object.hasOwn(CHOICES[name], value);
  return (name !== "from" && name !== "to") || !Number.isNaN(startOf(value));
}

/** `wrong` has those that were left out, as the address spells them. */
export function readConditions(address: URLSearchParams): { conditions: Conditions; wrong: string[] } {
  const conditions: Conditions = {};
  const wrong: string[] = [];
  for (const name of NAMES) {
    const value = address.get(name);
    if (!value) continue;
    if (fits(name, value)) conditions[name] = value;
    else wrong.push(`${name}=${value}`);
  }
  return { conditions, wrong };
}

/** The same conditions, as the server takes them. */
export function queryOf({ id, from, to, ...rest }: Conditions): Record<string, string> {
  return {
    ...rest,
    ...(id && { idPrefix: id }),
    ...(from && { since: String(startOf(from)) }),
    ...(to && { until: String(startOf(to, 1)) }),
  };
}
