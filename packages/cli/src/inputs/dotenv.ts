import { stat } from "node:fs/promises";
import { parseEnv } from "node:util";
import { readLines } from "./text-file.ts";

/** The real environment wins. */
export async function loadDotEnv(): Promise<void> {
  const entry = await stat(".env").catch(() => undefined);
  // A Python virtual environment often has this name.
  if (!entry || entry.isDirectory()) return;
  for (const [name, value] of Object.entries(parseEnv(await readLines(".env")))) process.env[name] ??= value;
}
