import { stat } from "node:fs/promises";
import { parseEnv } from "node:util";
import { readLines } from "./text-file.ts";

/** The variables that came from a `.env`. */
let loaded: string[] = [];

/** Reads the working folder's, in place of any that was read before. The real environment wins. */
export async function loadDotEnv(): Promise<void> {
  for (const name of loaded) delete process.env[name];
  loaded = [];
  const entry = await stat(".env").catch(() => undefined);
  // A Python virtual environment often has this name.
  if (!entry || entry.isDirectory()) return;
  const variables = parseEnv(await readLines(".env"));
  loaded = Object.keys(variables).filter((name) => process.env[name] === undefined);
  for (const name of loaded) process.env[name] = variables[name];
}
