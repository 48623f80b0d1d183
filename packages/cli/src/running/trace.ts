import { existsSync } from "node:fs";
import { appendFile, rm, writeFile } from "node:fs/promises";
import { createPrivateFile, makePrivate } from "@graph/runtime/internal";
import { fileError } from "../inputs/text-file.ts";
import { jsonPieces } from "../print/json.ts";

/** Tries the path before the run spends anything, and leaves it as it was. */
export async function checkWritable(path: string): Promise<void> {
  const isNew = !existsSync(path);
  await appendFile(path, "").catch((error) => Promise.reject(fileError("write", path, error)));
  if (isNew) await rm(path);
}

export async function writeTrace(path: string, trace: unknown): Promise<void> {
  createPrivateFile(path);
  makePrivate(path);
  await writeText(path, jsonPieces(trace));
}

export async function writeText(path: string, text: string | Iterable<string>): Promise<void> {
  await writeFile(path, text).catch((error) => Promise.reject(fileError("write", path, error)));
}
