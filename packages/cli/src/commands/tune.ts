import { statSync } from "node:fs";
import { readEvaluation, type TuneOptions, tune, writePatch } from "@graph/evals/internal";
import { findTests } from "@graph/runtime/internal/evaluations";
import { formatDiagnostic } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { StoreFlags } from "../flags.ts";
import { note, print, printJson, setFooter, write } from "../print/streams.ts";
import { closingWords, progressPrinter, tuneSummary } from "../print/tune-report.ts";
import { extensions } from "../running/extensions.ts";
import { openStore } from "../running/store.ts";
import { supervise } from "../running/supervise.ts";

interface Flags extends StoreFlags, Pick<TuneOptions, "seed" | "rewriter" | "only"> {
  write?: boolean;
}

/** As for `graph eval`, a graph or a folder stands for its evaluation. */
async function evaluationFile(path: string, searchPaths: readonly string[]): Promise<string> {
  if (!/\.graph\.\w+$/.test(path) && statSync(path, { throwIfNoEntry: false })?.isFile()) return path;
  const { tests: files } = await findTests([path], searchPaths, "eval");
  if (files.length > 1) throw usageError(`Name one evaluation to tune with: ${files.join(", ")}.`);
  return files[0] as string;
}

export default async function tuneCommand(path: string, flags: Flags): Promise<ExitCode> {
  const { seed, rewriter, only, json } = flags;
  const options = extensions();
  const evaluation = await readEvaluation(await evaluationFile(path, options.searchPaths ?? []), options);
  for (const diagnostic of evaluation.diagnostics) note(formatDiagnostic(diagnostic), "yellow");

  const store = await openStore(flags);
  const onProgress = progressPrinter(evaluation.limits);
  const { report, patch } = await supervise((signal) =>
    tune(evaluation, { ...options, seed, rewriter, only, store, signal, onProgress }).catch((error) => {
      throw signal.aborted
        ? new GraphError("interrupted", "Stopped by Ctrl-C. Run it again to go on.")
        : error;
    }),
  ).finally(() => {
    setFooter([]);
    return store.close?.();
  });

  // The result is shown first, so that it is not lost if the file cannot be written.
  if (!json) {
    print(tuneSummary(report));
    write(report.diff);
  }
  const written = flags.write === true && report.diff !== "";
  if (written) await writePatch(patch);
  if (json) printJson({ ok: true, ...report, written });
  else note(closingWords(report, written));
  return EXIT.done;
}
