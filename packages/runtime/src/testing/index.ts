import { checkOptions } from "@graph/spec/errors";
import type { Store } from "../extensions/store.ts";
import type { TestOptions } from "./graph/case.ts";
import type { FromRunOptions, RecordedTest } from "./graph/from-run.ts";
import type { GraphCase, RunTestsOptions, TestPaths, TestReport } from "./graph/runner.ts";

export type { CoverageTarget } from "./graph/coverage.ts";
export { formatFailure, type TestFailure } from "./graph/judge.ts";
export { junitReport } from "./graph/junit.ts";
export type { CaseResult } from "./graph/runner.ts";
export { providerCases } from "./provider/suite.ts";
export type { BackendReply, ProviderCase, ProviderCaseOptions, ServedProvider } from "./provider/types.ts";
export { type StoreCase, type StoreCaseOptions, storeCases } from "./store/suite.ts";
export { type ToolCase, type ToolCaseOptions, toolCases } from "./tool/suite.ts";
export type { FromRunOptions, GraphCase, RecordedTest, RunTestsOptions, TestOptions, TestReport };

const OPTIONS = ["handlers", "providers", "tools", "toolSources", "formats", "searchPaths"];

// Tests of graphs read files. They are loaded on demand, so that the conformance suites work where there is no Node.

/** Runs the tests that `paths` lead to. It rejects only if a path is wrong or leads to none. */
export async function runTests(paths: TestPaths = ".", options: RunTestsOptions = {}): Promise<TestReport> {
  checkOptions("runTests()", options, [...OPTIONS, "name", "signal", "coverage", "minCoverage", "onCase"]);
  return (await import("./graph/runner.ts")).runTests(paths, options);
}

/** The same tests, for any test runner to run. It also rejects if a file is invalid. */
export async function graphCases(paths: TestPaths = ".", options: TestOptions = {}): Promise<GraphCase[]> {
  checkOptions("graphCases()", options, OPTIONS);
  return (await import("./graph/runner.ts")).graphCases(paths, options);
}

/** The text of a test that repeats a stored run, which has been tried once. Nothing is written. */
export async function testFromRun(
  store: Store,
  id: string,
  options: FromRunOptions = {},
): Promise<RecordedTest> {
  checkOptions("testFromRun()", options, [...OPTIONS, "graph", "file"]);
  return (await import("./graph/from-run.ts")).testFromRun(store, id, options);
}
