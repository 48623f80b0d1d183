import { graphLooper } from "@graph/formats";
import type { Format, Json, Plan } from "@graph/runtime";
import { advised, hasCode, usageError } from "../errors.ts";
import type { ExitCode } from "../exit-code.ts";
import { type DriveFlags, STREAM_MODES } from "../flags.ts";
import { readStdin, readTextFile } from "../inputs/text-file.ts";
import { parseJson, parseVars } from "../inputs/values.ts";
import { briefWarnings } from "../print/diagnostics.ts";
import { note } from "../print/streams.ts";
import { drive } from "../running/drive.ts";
import { checkComponents, type LoopDesignerFlags, loadToRun, withPreset } from "../running/loop-designer.ts";

interface Flags extends DriveFlags, LoopDesignerFlags {
  input?: string;
  inputFile?: string;
  inputJson?: string;
  var?: string[];
  model?: string;
  id?: string;
  thread?: string;
  namespace?: string;
  state?: string;
}

export default async function run(source: string, flags: Flags): Promise<ExitCode> {
  const graph = await loadToRun(source, flags);
  for (const line of briefWarnings(graph.diagnostics ?? [], source)) note(line, "yellow");
  const format = formatFor(graph.plan, flags);
  const vars = withPreset(flags.var && parseVars(flags.var, graph.plan), flags);
  await checkComponents(graph.plan, vars);
  const input = await readInput(flags);
  // As in graph_looper, a program may pass an empty task, and the command may not.
  if (format && input === "")
    throw usageError("The task is empty. Give it with -i TEXT or --input-file FILE.");
  const { id, thread, namespace, model } = flags;
  const stream =
    flags.stream ?? (flags.json ? undefined : STREAM_MODES.find((mode) => mode === graph.plan.stream));
  try {
    return await drive({ ...flags, format, stream }, (runtime, hooks) =>
      runtime.run(graph, input, { id, thread, namespace, model, vars, ...hooks }),
    );
  } catch (error) {
    const lacksInput =
      input === undefined && hasCode(error, "invalid-input") && error.message.startsWith("The input");
    throw lacksInput
      ? advised(error, "Give it with -i TEXT, --input-file FILE or --input-json JSON.")
      : error;
  }
}

/** The graph's format, set up as the flags ask. */
function formatFor({ format }: Plan, { state, input, inputFile }: Flags): Format | undefined {
  const looper = graphLooper({ state });
  if (format === looper.name) return looper;
  if (state !== undefined)
    throw usageError("--state is for graph_looper files. Other graphs keep their memory in --store.");
  // graph_looper alone takes both, and the file wins.
  if (input !== undefined && inputFile !== undefined) throw usageError("Give -i or --input-file, not both.");
  return undefined;
}

async function readInput({ input, inputFile, inputJson }: Flags): Promise<Json | undefined> {
  if (inputJson !== undefined) return parseJson(inputJson, "--input-json");
  if (inputFile === undefined) return input;
  return inputFile === "-" ? readStdin() : readTextFile(inputFile);
}
