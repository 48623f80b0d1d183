import type { Forecast } from "@graph/evals/internal/forecast";
import { load, type Plan } from "@graph/runtime";
import { bounds, type Diagnostic, formatDiagnostic, InvalidGraphError } from "@graph/spec";
import { triggersOf } from "@graph/spec/internal";
import type { Command } from "commander";
import { Forecasts } from "../authoring/forecasts.ts";
import { HookNames } from "../authoring/hook-names.ts";
import { hasCode } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { worstCase } from "../print/bounds.ts";
import { diagnosticJson } from "../print/diagnostics.ts";
import { indent, plural } from "../print/format.ts";
import { outline } from "../print/outline.ts";
import { note, print, printJson } from "../print/streams.ts";
import { type ShownTrigger, shownTrigger, triggerLines } from "../print/triggers.ts";
import { typicalLines } from "../print/typical.ts";
import { LOAD_OPTIONS } from "../running/load-options.ts";

interface Flags extends JsonFlag {
  strict?: boolean;
  verbose?: boolean;
}

interface Verdict {
  file: string;
  plan?: Plan;
  forecast?: Forecast;
  triggers?: ShownTrigger[];
  diagnostics: readonly Diagnostic[];
}

export default async function validate(files: string[], flags: Flags, command: Command): Promise<ExitCode> {
  const verdicts: Verdict[] = [];
  const hooks = new HookNames();
  const forecasts = new Forecasts(command);
  try {
    for (const file of files) verdicts.push(await judge(file, hooks, forecasts));
  } finally {
    await forecasts.close();
  }

  if (!flags.json) for (const verdict of verdicts) printVerdict(verdict, flags);
  else if (verdicts.length === 1) printJson(verdicts.map(asJson)[0]);
  else printJson(verdicts.map((verdict) => ({ file: verdict.file, ...asJson(verdict) })));

  if (verdicts.some(({ plan }) => !plan)) return EXIT.invalid;
  return flags.strict && verdicts.some(({ diagnostics }) => diagnostics.length > 0) ? EXIT.failed : EXIT.done;
}

async function judge(file: string, hooks: HookNames, forecasts: Forecasts): Promise<Verdict> {
  try {
    const graph = await load(file, LOAD_OPTIONS);
    const { plan, diagnostics = [] } = graph;
    const triggers = triggersOf(graph);
    const clashes = hooks.clashesOf(graph.file ?? file, file, triggers);
    if (clashes.length > 0) return { file, diagnostics: [...clashes, ...diagnostics] };
    const forecast = await forecasts.of(graph);
    return { file, plan, diagnostics, forecast, triggers: await Promise.all(triggers.map(shownTrigger)) };
  } catch (error) {
    if (error instanceof InvalidGraphError) return { file, diagnostics: error.diagnostics };
    if (!hasCode(error, "missing-file", "unreadable-file")) throw error;
    // One file that cannot be read does not stop the check of the others.
    const { code, message } = error;
    const place = { file, line: 1, column: 1, sourceLine: "", length: 0 };
    return { file, diagnostics: [{ code, message, severity: "error", ...place }] };
  }
}

function asJson({ plan, diagnostics, forecast, triggers = [] }: Verdict): object {
  return {
    valid: plan !== undefined,
    diagnostics: diagnostics.map(diagnosticJson),
    bounds: plan ? bounds(plan) : null,
    ...(forecast?.typical && { typical: forecast.typical }),
    ...(triggers.length > 0 && { triggers }),
  };
}

function printVerdict(
  { file, plan, diagnostics, forecast, triggers = [] }: Verdict,
  { verbose }: Flags,
): void {
  for (const diagnostic of diagnostics) note(`${formatDiagnostic(diagnostic)}\n\n`);
  const counts = ["error", "warning"].flatMap((kind) => {
    const { length } = diagnostics.filter(({ severity }) => severity === kind);
    return length > 0 ? plural(length, kind) : [];
  });
  print(`${file}: ${[plan ? "valid" : "invalid", ...counts].join(", ")}`);
  if (!plan) return;
  const most = bounds(plan);
  print(indent(worstCase(most, plan)));
  for (const line of forecast ? typicalLines(forecast, plan, verbose) : []) print(indent(line));
  for (const trigger of triggers) print(indent(triggerLines(trigger)));
  if (verbose) print(`\n${indent(outline(plan, most.visits))}`);
}
