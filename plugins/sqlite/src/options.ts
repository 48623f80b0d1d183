import { resolve } from "node:path";
import { GraphError } from "@graph/runtime";

export interface SqliteOptions {
  /**
   * What every stored step survives. `process`, the default: a killed process, while a power cut may lose the last
   * steps. `power`: that too, at the price of waiting for the disk at each step.
   */
  durability?: "process" | "power";
  /** How long to wait for another process's write before failing with `store-locked`. Default 10,000. */
  busyTimeoutMs?: number;
  /** Only reads a store that exists, and never upgrades it. */
  readOnly?: boolean;
}

export interface Settings extends Required<SqliteOptions> {
  /** Absolute, so SQLite never takes it for a URI. */
  path: string;
}

export function readOptions(
  path: string,
  { durability = "process", busyTimeoutMs = 10_000, readOnly = false }: SqliteOptions,
): Settings {
  if (typeof path !== "string" || path === "" || path === ":memory:" || path.includes("\0"))
    throw invalid("sqlite() takes the path of a file. To keep runs in memory, use memoryStore().");
  if (durability !== "process" && durability !== "power")
    throw invalid('"durability" must be "process" or "power".');
  if (!Number.isInteger(busyTimeoutMs) || busyTimeoutMs < 0 || busyTimeoutMs >= 2 ** 31)
    throw invalid('"busyTimeoutMs" must be a whole number of milliseconds, from 0 to 2,147,483,647.');
  if (typeof readOnly !== "boolean") throw invalid('"readOnly" must be true or false.');
  return { path: resolve(path), durability, busyTimeoutMs, readOnly };
}

function invalid(message: string): GraphError {
  return new GraphError("invalid-call", message);
}
