import { join } from "node:path";
import {
  type Change,
  type Compiled,
  type CompileOptions,
  compileFile,
  type Written,
  write,
} from "@graph/codegen";
import { defaultOut, readText } from "@graph/codegen/internal";
import { type Diagnostic, InvalidGraphError, type Read } from "@graph/spec";
import { checkOut, fileOf, noteUnused } from "../compiling/paths.ts";
import { watch } from "../compiling/watch.ts";
import { reportError, usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { briefWarnings, diagnosticJson } from "../print/diagnostics.ts";
import { plural } from "../print/format.ts";
import { note, print, printJson } from "../print/streams.ts";

interface Flags extends JsonFlag, Omit<CompileOptions, "file" | "read"> {
  check?: boolean;
  dryRun?: boolean;
  watch?: boolean;
}

const WORDS: Record<Change["action"], { done: string; check: string; dry: string }> = {
  create: { done: "created", check: "missing", dry: "would create" },
  update: { done: "updated", check: "out of date", dry: "would update" },
  remove: { done: "removed", check: "no longer needed", dry: "would remove" },
};

export default async function compileGraphs(sources: string[], flags: Flags): Promise<ExitCode> {
  checkOut(flags);
  if (
    flags.target === "langgraph" &&
    ((flags.runtime ?? flags.importExtension) !== undefined || flags.entry === false)
  )
    throw usageError("--runtime, --import-extension and --no-entry are for --target ts.");
  if (!flags.watch) return compileAll(sources, flags, readText);
  await watch(async (read) => {
    await compileAll(sources, flags, read).catch((error) => reportError(error, flags.json === true));
    note("Watching for changes.", "dim");
  });
  return EXIT.interrupted;
}

async function compileAll(sources: string[], flags: Flags, read: Read): Promise<ExitCode> {
  const { target, out = defaultOut(target), runtime, importExtension, entry } = flags;
  const compiled: Compiled[] = [];
  const mistakes: Diagnostic[] = [];
  for (const source of sources) {
    try {
      compiled.push(
        await compileFile(await fileOf(source, read), {
          target,
          out,
          runtime,
          importExtension,
          entry,
          read,
          beside: compiled,
        }),
      );
    } catch (error) {
      if (!(error instanceof InvalidGraphError)) throw error;
      mistakes.push(...error.diagnostics);
    }
  }
  if (mistakes.length > 0) throw new InvalidGraphError(mistakes);

  const written = await write(compiled, { dryRun: flags.check || flags.dryRun });
  const ok = !flags.check || written.changes.length === 0;
  if (flags.json) {
    const diagnostics = compiled.flatMap((each) => each.diagnostics).map(diagnosticJson);
    printJson({ ok, out, ...written, diagnostics });
  } else {
    for (const { diagnostics, source } of compiled)
      for (const line of briefWarnings(diagnostics, join(out, source))) note(line, "yellow");
    printChanges(written, out, flags);
  }
  return ok ? EXIT.done : EXIT.failed;
}

function printChanges({ changes, unused }: Written, out: string, { check, dryRun }: Flags): void {
  for (const { action, path, kind } of changes) {
    const word = WORDS[action][check ? "check" : dryRun ? "dry" : "done"];
    print(`${word} ${join(out, path)}${kind === "stub" ? " (yours to edit)" : ""}`);
  }
  noteUnused(unused, out);
  if (changes.length === 0) note(`"${out}" is up to date.`, "dim");
  else if (check)
    note(`${plural(changes.length, "file")} would change. Run the command without --check.`, "red");
}
