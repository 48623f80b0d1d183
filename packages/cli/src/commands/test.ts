import { existsSync } from "node:fs";
import { junitReport, runTests, testFromRun } from "@graph/runtime/testing";
import { formatDiagnostic } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { advised, hasCode, usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { StoreFlags } from "../flags.ts";
import { saveFile } from "../inputs/text-file.ts";
import { commandLine, shortPath } from "../print/command-line.ts";
import { note, print, printJson } from "../print/streams.ts";
import { casePrinter, testSummary } from "../print/test-report.ts";
import { extensions } from "../running/extensions.ts";
import { openStore } from "../running/store.ts";
import { shownStore } from "../running/store-address.ts";
import { supervise } from "../running/supervise.ts";

interface Flags extends StoreFlags {
  name?: string;
  coverage?: boolean;
  minCoverage?: number;
  junit?: string;
  fromRun?: string;
  out?: string;
}

const OPTIONS = extensions();

export default async function test(paths: string[], flags: Flags): Promise<ExitCode> {
  if (flags.fromRun !== undefined) return record(flags.fromRun, paths, flags);
  const { name, coverage, minCoverage, junit, json } = flags;
  if (flags.out !== undefined) throw usageError("--out goes with --from-run. For a report, use --junit.");
  const number = coverage && paths.find((path) => /^[\d.]*\d%?$/.test(path) && !existsSync(path));
  if (number) throw usageError(`--coverage takes no number. Write --min-coverage ${number}.`);

  const onCase = json ? undefined : casePrinter();
  const report = await supervise((signal) =>
    runTests(paths, { ...OPTIONS, name, coverage, minCoverage, onCase, signal }).catch((error) => {
      throw signal.aborted ? new GraphError("interrupted", "Stopped by Ctrl-C.") : error;
    }),
  );
  if (junit !== undefined) await save(junit, junitReport(report), "w");
  if (json) printJson(report);
  else {
    for (const diagnostic of report.diagnostics) note(`${formatDiagnostic(diagnostic)}\n\n`);
    print(testSummary(report));
  }
  if (report.diagnostics.some(({ severity }) => severity === "error")) return EXIT.invalid;
  return report.ok ? EXIT.done : EXIT.failed;
}

async function record(id: string, [graph, ...others]: string[], flags: Flags): Promise<ExitCode> {
  const { out, json } = flags;
  if (others.length > 0) throw usageError("--from-run takes one graph, or none for the run's own.");
  const isPrinted = out === "-";
  if (out !== undefined && !isPrinted && !/\.test\.ya?ml$/.test(out))
    throw usageError("The name of a test file ends in .test.yaml.");

  const store = await openStore(flags);
  const recorded = await supervise(() =>
    testFromRun(store, id, { ...OPTIONS, graph, file: isPrinted ? undefined : out }),
  )
    .catch((error) => {
      throw hasCode(error, "unknown-run")
        ? advised(error, `The store is ${shownStore(flags.store)}; --store names another.`)
        : error;
    })
    .finally(() => store.close?.());
  const { text, problems } = recorded;
  const [file, ok] = [shortPath(recorded.file), problems.length === 0];
  if (!isPrinted) await save(file, text, "wx");

  if (json) printJson({ ok, ...(isPrinted ? { text } : { file }), problems });
  else {
    print(isPrinted ? text : `Wrote ${file}. Run it:\n  ${commandLine("test", file)}`);
    if (!ok) note(`The test does not pass. Has the graph changed since the run?\n\n${problems.join("\n\n")}`);
  }
  return ok ? EXIT.done : EXIT.failed;
}

async function save(file: string, text: string, flag: "w" | "wx"): Promise<void> {
  if (flag === "wx" && existsSync(file))
    throw new GraphError(
      "file-exists",
      `"${file}" exists already, so nothing was written. Name another with --out.`,
    );
  await saveFile(file, text, flag);
}
