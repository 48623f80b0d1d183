import { readFileSync } from "node:fs";
import { GraphError } from "@graph/spec/errors";
import { type Compiled, compile } from "../compile.ts";
import type { CompileOptions } from "../target.ts";
import { readText } from "./disk.ts";

const TOOLKIT = "@graph/toolkit";

/** Whoever installed the one package that has all of Graph imports the runtime from that. */
function installedRuntime(): string | undefined {
  try {
    // In the toolkit this file is in dist/codegen/writer.
    const { name } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"));
    return name === TOOLKIT ? TOOLKIT : undefined;
  } catch {
    return undefined;
  }
}

/** `compile`, for a file on disk. */
export async function compileFile(
  file: string,
  options: Omit<CompileOptions, "file"> = {},
): Promise<Compiled> {
  const { read = readText, runtime = installedRuntime() } = options;
  const text = await read(file);
  if (text === undefined) throw new GraphError("missing-file", `There is no graph file "${file}".`);
  return compile(text, { ...options, file, read, runtime });
}
