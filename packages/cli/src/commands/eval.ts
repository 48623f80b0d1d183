import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Evaluation } from "@graph/evals";
import { type EvaluationReport, evaluate, readEvaluation, Summary } from "@graph/evals/internal";
import type { Store } from "@graph/runtime";
import { findTests } from "@graph/runtime/internal/evaluations";
import { formatDiagnostic, InvalidGraphError } from "@graph/spec";
import { errorInfo, GraphError } from "@graph/spec/errors";
import { usageError } from "../errors.ts";
import { junitReport, type Unfinished } from "../evaluating/junit.ts";
import { markdownReport } from "../evaluating/markdown.ts";
import { plainReport } from "../evaluating/plain.ts";
import { progressOf } from "../evaluating/progress.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { StoreFlags } from "../flags.ts";
import { saveFile } from "../inputs/text-file.ts";
import { diagnosticJson } from "../print/diagnostics.ts";
import { note, print, printJson } from "../print/streams.ts";
import { extensions } from "../running/extensions.ts";
import { openStore } from "../running/store.ts";
import { supervise } from "../running/supervise.ts";

interface Flags extends StoreFlags {
  cache: boolean;
  junit?: string;
  markdown?: string | true;
  addRun?: string;
  quiet?: boolean;
}

const isSource = (path: string): boolean =>
  /\.(ya?ml|graph\.(json|ts))$/.test(path) ||
  Boolean(statSync(path, { throwIfNoEntry: false })?.isDirectory());

export default async function evalCommand(given: string[], written: Flags): Promise<ExitCode> {
  // In `--markdown x.eval.yaml`, the file is to be read and not written over.
  const taken = typeof written.markdown === "string" && isSource(written.markdown) ? [written.markdown] : [];
  const flags: Flags =
    taken.length > 0 || written.markdown === "-" ? { ...written, markdown: true } : written;
  if (flags.junit !== undefined && isSource(flags.junit))
    throw usageError(`--junit takes the file to write, such as report.xml, and not "${flags.junit}".`);
  if (flags.markdown === true && flags.json) throw usageError("--json uses stdout. Give --markdown a file.");
  const paths = [...given, ...taken];
  const { tests: files } = await findTests(
    paths.length > 0 ? paths : ["."],
    extensions().searchPaths ?? [],
    "eval",
  );
  if (flags.addRun !== undefined)
    return (await import("../evaluating/add-run.ts")).default(flags.addRun, files, flags);

  const reports: EvaluationReport[] = [];
  const unfinished: Unfinished[] = [];
  const evaluations: Evaluation[] = [];
  try {
    await supervise(async (signal) => {
      evaluations.push(...(await readAll(files, unfinished)));
      refuseOverwriting(evaluations, flags);
      const store = await openStore(flags);
      try {
        for (const evaluation of evaluations) {
          const report = await run(evaluation, store, flags, signal).catch((thrown) => {
            const error = signal.aborted
              ? new GraphError("interrupted", "Stopped by Ctrl-C. The same command goes on from here.")
              : thrown;
            unfinished.push({ file: evaluation.file, error: errorInfo(error, "unexpected") });
            throw error;
          });
          reports.push(report);
          if (!flags.json && flags.markdown !== true)
            print(`${reports.length > 1 ? "\n" : ""}${plainReport(report)}`);
        }
      } finally {
        await store.close?.();
      }
    });
  } finally {
    await saveReports(reports, unfinished, flags);
  }
  if (flags.json) printJson(asJson(reports, evaluations));
  return reports.every(({ ok }) => ok) ? EXIT.done : EXIT.failed;
}

/** A mistake in any file is found before the first one spends. */
async function readAll(files: readonly string[], unfinished: Unfinished[]): Promise<Evaluation[]> {
  const evaluations: Evaluation[] = [];
  const invalid: InvalidGraphError[] = [];
  for (const file of files) {
    try {
      evaluations.push(await readEvaluation(file, extensions()));
    } catch (error) {
      unfinished.push({ file, error: errorInfo(error, "unexpected") });
      if (!(error instanceof InvalidGraphError)) throw error;
      invalid.push(error);
    }
  }
  if (invalid.length > 0) throw new InvalidGraphError(invalid.flatMap(({ diagnostics }) => diagnostics));
  return evaluations;
}

function refuseOverwriting(evaluations: readonly Evaluation[], { junit, markdown }: Flags): void {
  for (const file of [junit, markdown])
    if (typeof file === "string" && evaluations.some(({ dataFile }) => resolve(dataFile) === resolve(file)))
      throw usageError(`"${file}" has an evaluation's data. Write the report to another file.`);
}

async function run(
  evaluation: Evaluation,
  store: Store,
  { cache, quiet }: Flags,
  signal: AbortSignal,
): Promise<EvaluationReport> {
  for (const diagnostic of evaluation.diagnostics) note(formatDiagnostic(diagnostic), "yellow");
  const summary = new Summary(evaluation);
  const progress = quiet ? undefined : progressOf(evaluation);
  const evaluated = await evaluate(evaluation, {
    ...extensions(),
    store,
    cache,
    signal,
    onResult(result) {
      summary.add(result.variant, result);
      progress?.add(result);
    },
  }).finally(() => progress?.end());
  return summary.report(evaluated);
}

async function saveReports(
  reports: readonly EvaluationReport[],
  unfinished: readonly Unfinished[],
  { junit, markdown }: Flags,
): Promise<void> {
  const page = reports.map(markdownReport).join("\n");
  if (markdown === true && page) print(page);
  else if (typeof markdown === "string" && page) await saveFile(markdown, page);
  if (junit !== undefined && reports.length + unfinished.length > 0)
    await saveFile(junit, junitReport(reports, unfinished));
}

/** The same shape for one file as for several. */
function asJson(reports: readonly EvaluationReport[], evaluations: readonly Evaluation[]): object {
  return {
    ok: reports.every(({ ok }) => ok),
    variants: reports.flatMap(({ file, variants }) => variants.map((variant) => ({ ...variant, file }))),
    evaluations: reports.map(({ variants: _variants, ...report }) => report),
    diagnostics: evaluations.flatMap(({ diagnostics }) => diagnostics.map(diagnosticJson)),
  };
}
