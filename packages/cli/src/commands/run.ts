import { graphLooper } from "@graph/formats";
import type { Format, Json, JsonSchema, Plan, RunOptions, RunResult } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { Command } from "commander";
import { advised, hasCode, usageError } from "../errors.ts";
import type { ExitCode } from "../exit-code.ts";
import { DEFAULT_STATE, type DriveFlags, STREAM_MODES } from "../flags.ts";
import { inputWithFiles, readInputFile, takesOneFile } from "../inputs/media.ts";
import { readLines, readStdin } from "../inputs/text-file.ts";
import { parseJson, parseVars } from "../inputs/values.ts";
import type { Hooks } from "../people/converse.ts";
import { briefWarnings } from "../print/diagnostics.ts";
import { note } from "../print/streams.ts";
import { withoutUnread, withStateFile } from "../running/bundled.ts";
import { drive } from "../running/drive.ts";
import { type LoopDesignerFlags, loadToRun, withPreset } from "../running/loop-designer.ts";
import { startOrJoin } from "../running/repeated.ts";
import { isKept, storeFor } from "../running/store.ts";

interface Flags extends DriveFlags, LoopDesignerFlags {
  input?: string;
  inputFile?: string;
  inputJson?: string;
  var?: string[];
  model?: string;
  id?: string;
  idempotent?: boolean;
  thread?: string;
  onBusy?: RunOptions["onBusy"];
  namespace?: string;
  state?: string;
}

export default async function run(source: string, flags: Flags, command: Command): Promise<ExitCode> {
  if (flags.onBusy !== undefined && flags.thread === undefined)
    throw usageError("--on-busy is for a run on a thread. Give --thread NAME, or leave it out.");
  if (flags.idempotent && flags.id === undefined)
    throw usageError(
      "--idempotent needs --id, which says what counts as the same run. For one run a day: --id report-$(date +%F)",
    );
  if (flags.idempotent && !isKept(flags))
    throw usageError("--store memory forgets the first call, so --idempotent needs another store.");
  const found = await loadToRun(source, flags);
  const graph = flags.state === undefined ? found : await withStateFile(found);
  // That the code is in Python is said below, if this run turns out to need it.
  const warnings = (graph.diagnostics ?? []).filter(({ code }) => code !== "python-code");
  for (const line of briefWarnings(warnings, source)) note(line, "yellow");
  const format = formatFor(graph.plan, flags);
  // graph_looper takes every variable as text.
  const given = flags.var && parseVars(flags.var, graph.plan, format !== undefined);
  const vars = withPreset(given && withoutUnread(given, graph), flags);
  const input = await readInput(flags, graph.plan.input);
  // As in graph_looper, a program may pass an empty task, and the command may not.
  if (format && input === "")
    throw usageError("The task is empty. Give it with -i TEXT or --input-file FILE.");
  const { id, thread, onBusy, namespace, model, idempotent } = flags;
  const stream =
    flags.stream ?? (flags.json ? undefined : STREAM_MODES.find((mode) => mode === graph.settings?.stream));
  try {
    return await drive({ ...flags, format, stream, store: storeFor(graph, command) }, (runtime, hooks) =>
      tellingOfWait(flags, hooks, (told) => {
        const start = (own: Hooks): Promise<RunResult> =>
          runtime.run(graph, input, { id, idempotent, thread, onBusy, namespace, model, vars, ...own });
        return idempotent
          ? startOrJoin(runtime, told, start, Boolean(flags.quiet || flags.json))
          : start(told);
      }),
    );
  } catch (error) {
    if (onBusy === undefined && hasCode(error, "thread-busy"))
      throw advised(error, "Or give --on-busy queue to wait for it, or --on-busy interrupt to cancel it.");
    if (onBusy !== undefined && error instanceof DOMException && error.name === "AbortError")
      throw new GraphError(
        "interrupted",
        `Stopped while waiting for the thread "${thread}". No run was started.`,
      );
    const python = graph.diagnostics?.find(({ code }) => code === "python-code");
    if (python && hasCode(error, "missing-file")) throw new GraphError("missing-file", python.message);
    const lacksInput =
      input === undefined && hasCode(error, "invalid-input") && error.message.startsWith("The input");
    throw lacksInput
      ? advised(error, "Give it with -i TEXT, --input-file FILE or --input-json JSON.")
      : error;
  }
}

/** A run that waits for its thread has no events yet, and would look stuck. */
function tellingOfWait<T>(
  { thread, onBusy = "reject", quiet, json }: Flags,
  hooks: Hooks,
  start: (hooks: Hooks) => Promise<T>,
): Promise<T> {
  if (onBusy === "reject" || quiet || json) return start(hooks);
  const timer = setTimeout(() => note(`Waiting for the thread "${thread}".`, "dim"), 1000);
  const onEvent: Hooks["onEvent"] = (event, run) => {
    clearTimeout(timer);
    return hooks.onEvent?.(event, run);
  };
  return start({ ...hooks, onEvent }).finally(() => clearTimeout(timer));
}

/** The graph's format, set up as the flags ask. */
function formatFor({ format }: Plan, { state, store, input, inputFile }: Flags): Format | undefined {
  const looper = graphLooper({ state });
  if (format === looper.name) return looper;
  // Other graphs always keep their memory, which is all that the bare flag asks for.
  if (state !== undefined && (state !== DEFAULT_STATE || !isKept({ store })))
    throw usageError(
      "Only graph_looper files have a state file. This graph keeps its memory with its runs: choose the place with --store FILE.",
    );
  // graph_looper alone takes both, and the file wins.
  if (input !== undefined && inputFile !== undefined) throw usageError("Give -i or --input-file, not both.");
  return undefined;
}

async function readInput(flags: Flags, schema: JsonSchema): Promise<unknown> {
  if (flags.inputFile !== undefined && takesOneFile(schema)) return readInputFile(flags.inputFile);
  return inputWithFiles(schema, await readWritten(flags));
}

async function readWritten({ input, inputFile, inputJson }: Flags): Promise<Json | undefined> {
  if (inputJson !== undefined) return parseJson(inputJson, "--input-json");
  if (inputFile === undefined) return input;
  return inputFile === "-" ? readStdin() : readLines(inputFile);
}
