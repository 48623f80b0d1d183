import { errorInfo, GraphError } from "@graph/spec/errors";
import type { RunEvent } from "../../events.ts";
import { systemClock } from "../../platform/clock.ts";
import type { Platform } from "../../platform/platform.ts";
import { withoutCredentials } from "../../result.ts";
import type { TestCase, TestOptions } from "./case.ts";
import { failureOf, judge, type TestFailure } from "./judge.ts";
import { observe } from "./observed.ts";
import { ScriptedRun } from "./scripted-run.ts";
import { sdkToolsOf } from "./sdk-tools.ts";

interface CaseOutcome {
  failures: TestFailure[];
  /** What may explain a failure, or make a pass mean less than it seems. */
  notes: string[];
  events: RunEvent[];
}

/** Runs a case with no provider, and compares it with what it expects. */
export async function runCase(
  test: TestCase,
  platform: Platform,
  options: TestOptions,
  signal?: AbortSignal,
): Promise<CaseOutcome> {
  const { given, subject } = test;
  const { names } = subject;
  const sdkTools = await sdkToolsOf(test, platform, options.tools).catch((error) =>
    errorInfo(error, "invalid-tool"),
  );
  if (!(sdkTools instanceof Map))
    return { failures: [failureOf(test, [], sdkTools.message)], notes: [], events: [] };
  const run = new ScriptedRun({ subject, given, platform, options, sdkTools });
  const { events, standIns, resumes } = run;

  const outcome = (failures: TestFailure[]): CaseOutcome => {
    const notes = new Set(events.flatMap((event) => (event.event === "warning" ? event.message : [])));
    for (const name of failures.length > 0 ? standIns.unscripted : []) {
      const key = names.aliasOf(name) ? "tools" : "mock";
      notes.add(
        `"${name}" was not really run, and gave a placeholder. Script it under "${key}", or list it under "live".`,
      );
    }
    return { failures, notes: [...notes], events };
  };

  try {
    const result = await within(given.timeoutMs, run.play(signal));
    const failures = judge(test, withoutCredentials(result), observe(events, names), await run.memory());
    if (resumes.length > 0 && failures.length === 0)
      failures.push(
        failureOf(test, [], `The run did not fail as often as "resumes" says: ${resumes.length} left.`),
      );
    return outcome(failures);
  } catch (error) {
    return outcome([failureOf(test, [], errorInfo(error, "unexpected").message)]);
  } finally {
    await run.close();
  }
}

function within<T>(milliseconds: number, work: Promise<T>): Promise<T> {
  const message = `The case had not ended after ${milliseconds / 1000} s of real time. Mock what is slow, or raise "timeout".`;
  return new Promise((resolve, reject) => {
    const stop = systemClock.at(Date.now() + milliseconds, () => reject(new GraphError("timeout", message)));
    work.then(resolve, reject).finally(stop);
  });
}
