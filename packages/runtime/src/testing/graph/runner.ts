import { type Diagnostic, formatDiagnostic } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { tidyDiagnostics } from "@graph/spec/internal";
import { nodePlatform } from "../../platform/node-platform.ts";
import type { TestCase, TestOptions } from "./case.ts";
import { type Coverage, CoverageTally } from "./coverage.ts";
import { findTests } from "./find.ts";
import { formatFailure, type TestFailure } from "./judge.ts";
import { runCase } from "./run-case.ts";
import { TestFiles } from "./test-files.ts";

/** Test files, graphs or folders. */
export type TestPaths = string | URL | readonly (string | URL)[];

export interface CaseResult {
  file: string;
  name: string;
  line: number;
  ok: boolean;
  /** Present if the case was not run: the reason, which may be empty. */
  skipped?: string;
  failures: TestFailure[];
  /** The warnings of the run and, if the case failed, what else may explain that. */
  notes: string[];
  durationMs: number;
}

export interface TestReport {
  /** Every file is valid, no case has failed, and the coverage is enough. */
  ok: boolean;
  passed: number;
  failed: number;
  skipped: number;
  cases: CaseResult[];
  /** Of test files, their mock scripts and invalid graphs. The cases of a file with an error do not run. */
  diagnostics: Diagnostic[];
  coverage?: Coverage & { minimum: number };
}

export interface RunTestsOptions extends TestOptions {
  /** Only the cases whose name has this text, in any letter case. */
  name?: string;
  /** Stops the case that is running, and rejects with the signal's reason. */
  signal?: AbortSignal;
  coverage?: boolean;
  /** In percent. It turns `coverage` on. */
  minCoverage?: number;
  onCase?(result: CaseResult): void;
}

export interface GraphCase {
  name: string;
  /** The file says to skip it, so `run` does nothing. */
  skip: boolean;
  /** Rejects with what differs. */
  run(): Promise<void>;
}

const isError = ({ severity }: Diagnostic): boolean => severity === "error";

async function collect(
  paths: TestPaths,
  options: TestOptions,
): Promise<{ testFiles: TestFiles; cases: TestCase[]; graphs: string[] }> {
  const given = [paths].flat().map((path) => (typeof path === "string" ? path : nodePlatform.pathOf(path)));
  const { tests, graphs } = await findTests(given.length > 0 ? given : ["."], options.searchPaths ?? []);
  const testFiles = new TestFiles(options);
  const cases: TestCase[][] = [];
  for (const file of tests) cases.push(await testFiles.cases(file));
  return { testFiles, cases: cases.flat(), graphs };
}

export async function runTests(paths: TestPaths, options: RunTestsOptions): Promise<TestReport> {
  const { testFiles, cases, graphs } = await collect(paths, options);
  const chosen = cases.filter(({ name }) => name.toLowerCase().includes(options.name?.toLowerCase() ?? ""));
  if (chosen.length === 0 && !testFiles.diagnostics.some(isError))
    throw new GraphError("missing-tests", `No case has "${options.name}" in its name.`);
  const minimum = options.minCoverage ?? 0;
  const tally =
    options.coverage || options.minCoverage !== undefined ? new CoverageTally(nodePlatform) : undefined;
  const results: CaseResult[] = [];
  for (const test of chosen) {
    const started = performance.now();
    const { name, skip } = test;
    const { failures, notes, events } =
      skip === undefined
        ? await runCase(test, nodePlatform, options, options.signal)
        : { failures: [], notes: [], events: [] };
    options.signal?.throwIfAborted();
    const durationMs = Math.round(performance.now() - started);
    const { file, line } = test.place.locate({ key: true });
    const result: CaseResult = { file, name, line, ok: failures.length === 0, failures, notes, durationMs };
    if (skip !== undefined) result.skipped = skip;
    results.push(result);
    tally?.add(test.subject, events);
    options.onCase?.(result);
  }
  for (const file of tally ? graphs : []) {
    const subject = await testFiles.subject(file);
    if (subject) tally?.add(subject);
  }

  const diagnostics = tidyDiagnostics(testFiles.diagnostics);
  const coverage = tally && { ...tally.report(), minimum };
  const failed = results.filter(({ ok }) => !ok).length;
  const skipped = results.filter((result) => result.skipped !== undefined).length;
  const isCovered = !coverage || coverage.percent >= minimum;
  return {
    ok: failed === 0 && isCovered && !diagnostics.some(isError),
    passed: results.length - failed - skipped,
    failed,
    skipped,
    cases: results,
    diagnostics,
    ...(coverage && { coverage }),
  };
}

export async function graphCases(paths: TestPaths, options: TestOptions): Promise<GraphCase[]> {
  const { testFiles, cases } = await collect(paths, options);
  const errors = tidyDiagnostics(testFiles.diagnostics).filter(isError);
  if (errors.length > 0) throw new GraphError("invalid-test", errors.map(formatDiagnostic).join("\n\n"));
  return cases.map((test) => ({
    name: `${test.subject.graph.plan.name}: ${test.name}`,
    skip: test.skip !== undefined,
    async run() {
      if (test.skip !== undefined) return;
      const { failures, notes } = await runCase(test, nodePlatform, options);
      if (failures.length > 0)
        throw new GraphError("test-failed", [...failures.map(formatFailure), ...notes].join("\n\n"));
    },
  }));
}
