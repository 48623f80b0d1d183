import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { print, printJson, setFooter, styled } from "../print/streams.ts";
import { writtenEntry } from "../probing/entry.ts";
import { hasReplied, reportText } from "../probing/print.ts";
import { Probe, type Report } from "../probing/probe.ts";
import type { ProblemKind } from "../probing/problems.ts";
import { type SubjectFlags, subjectOf } from "../probing/subject.ts";
import { costCapOf } from "../probing/trials.ts";
import { supervise } from "../running/supervise.ts";

interface Flags extends JsonFlag, SubjectFlags {
  maxCost?: number;
  timeout: number;
}

const DEFAULT_MAX_COST = 0.25;

const EXIT_CODES: Record<ProblemKind, ExitCode> = {
  key: EXIT.invalid,
  quota: EXIT.invalid,
  name: EXIT.invalid,
  setup: EXIT.invalid,
  outage: EXIT.undecided,
  cap: EXIT.undecided,
  interrupted: EXIT.interrupted,
};

function exitCodeOf({ problem, checks }: Report): ExitCode {
  if (problem) return EXIT_CODES[problem.kind];
  return checks.some(({ status }) => status === "fails" || status === "mended") ? EXIT.failed : EXIT.done;
}

export default async function probe(model: string, flags: Flags): Promise<ExitCode> {
  const subject = await subjectOf(model, flags);
  const { maxCost = DEFAULT_MAX_COST, timeout: timeoutSeconds } = flags;
  const terms = { maxCost, needsPrice: flags.maxCost !== undefined, timeoutSeconds };
  const onCheck = (name: string): void => {
    if (process.stderr.isTTY) setFooter([styled(`Trying ${name}…`, "dim")]);
  };
  const began = performance.now();
  const report = await supervise((signal) => new Probe(subject, { ...terms, signal }).run(onCheck)).finally(
    () => setFooter([]),
  );
  const code = exitCodeOf(report);
  const { checks, problem, spent } = report;
  const entry = hasReplied(report) ? writtenEntry(report.entry) : null;
  if (flags.json)
    printJson({
      ok: code === EXIT.done,
      model,
      checks,
      ...(problem && { error: problem }),
      entry,
      usage: spent,
    });
  else
    print(
      reportText(report, subject.alias, costCapOf(report.entry, subject, terms), performance.now() - began),
    );
  return code;
}
