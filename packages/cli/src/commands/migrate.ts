import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CompileOptions } from "@graph/codegen";
import { readText } from "@graph/codegen/internal";
import { type Migration, migrate } from "@graph/codegen/migrate";
import { load } from "@graph/runtime";
import type { Command } from "commander";
import { checkOut, fileOf, noteUnused } from "../compiling/paths.ts";
import { storedThreads } from "../compiling/threads.ts";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import { DEFAULT_STORE, type StoreFlags } from "../flags.ts";
import { readTextFile } from "../inputs/text-file.ts";
import { note, print, printJson } from "../print/streams.ts";
import { LOAD_OPTIONS } from "../running/load-options.ts";
import { isKept, storeFor } from "../running/store.ts";
import { isUrl } from "../running/store-address.ts";

interface Flags extends StoreFlags, Pick<CompileOptions, "target" | "out"> {
  apply?: boolean;
  checkpoints?: string;
}

const MOST_THREADS = 10;

export default async function migrateGraph(
  source: string,
  flags: Flags,
  command: Command,
): Promise<ExitCode> {
  checkOut(flags);
  // With no store, the report would say that no thread is affected.
  if (flags.store !== DEFAULT_STORE && isKept(flags) && !isUrl(flags.store) && !existsSync(flags.store))
    throw usageError(`There is no store "${flags.store}". Check the path.`);
  const file = await fileOf(source, readText);
  const threads = async (graph: string): ReturnType<typeof storedThreads> =>
    storedThreads(graph, { ...flags, store: storeFor(await load(file, LOAD_OPTIONS), command) });
  const { target, out, apply, checkpoints } = flags;
  const options = { file, read: readText, threads, target, out, apply, checkpoints };
  const migration = await migrate(await readTextFile(file), options);
  if (flags.json) printJson(migration);
  else report(migration, flags.apply === true);
  return EXIT.done;
}

function report({ out, changes, additions, isCompiled, unused }: Migration, isApplied: boolean): void {
  for (const { subject, name, change, from, to, files, threads } of changes) {
    print(`${change} ${subject} ${name}: ${[from, to].filter(Boolean).join(" -> ")}`);
    if (files.length > 0) print(`  files: ${files.map((path) => join(out, path)).join(", ")}`);
    const named = threads.slice(0, MOST_THREADS).map(nameOf);
    if (threads.length > named.length)
      named.push(`and ${threads.length - named.length} more, which --json lists`);
    if (named.length > 0) print(`  threads: ${named.join(", ")}`);
  }
  for (const { action, path } of additions) {
    const words = action === "create" ? ["created", "would create"] : ["added to", "would add to"];
    print(`${words[isApplied ? 0 : 1]} ${join(out, path)}`);
  }

  const hasAdditions = additions.length > 0 || changes.some(({ change }) => change === "added");
  if (changes.length === 0) note("No field or node has changed since the last compile.", "dim");
  noteUnused(unused, out);
  if (isCompiled) note(`"${out}" is now up to date.`, "dim");
  if (hasAdditions && !isApplied) note("Nothing was written. --apply writes the additions.", "dim");
  if (changes.some(({ change }) => change !== "added"))
    note(
      'What is removed or retyped is never applied. Mend those files, then run "graph compile".',
      "yellow",
    );
}

function nameOf({
  thread,
  namespace = "default",
  run,
}: Migration["changes"][number]["threads"][number]): string {
  const name = thread === undefined ? `run ${run}` : `${thread}${run === undefined ? "" : ` (run ${run})`}`;
  return namespace === "default" ? name : `${name} in ${namespace}`;
}
