import { stat } from "node:fs/promises";
import { parseEnv } from "node:util";
import { readTextFile } from "./text-file.ts";

/** The real environment wins. */
export async function loadDotEnv(): Promise<void> {
  const entry = await stat(".env").catch(() => undefined);
  // A Python virtual environment often has this name.
  if (!entry || entry.isDirectory()) return;
  const text = (await readTextFile(".env")).replace(/\r\n?/g, "\n");
  for (const [name, value] of Object.entries(parseEnv(text))) process.env[name] ??= value;
}
