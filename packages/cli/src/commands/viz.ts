import { realpath } from "node:fs/promises";
import { type JournalEvent, load, type Plan } from "@graph/runtime";
import { makePrivate } from "@graph/runtime/internal";
import type { DiagramOptions } from "@graph/spec";
import { hasCode, usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { StoreFlags } from "../flags.ts";
import { readTraceFile } from "../inputs/trace-file.ts";
import { allNodes } from "../print/outline.ts";
import { note, print, printJson, warn } from "../print/streams.ts";
import { draw } from "../running/diagram.ts";
import { LOAD_OPTIONS } from "../running/load-options.ts";
import { writeText } from "../running/trace.ts";

interface Flags extends StoreFlags, Pick<DiagramOptions, "direction" | "legend" | "markdown"> {
  output?: string;
  trace?: string;
  run?: string;
}

interface Subject {
  plan: Plan;
  file?: string;
  events?: JournalEvent[];
}

export default async function viz(source: string | undefined, flags: Flags): Promise<ExitCode> {
  const { output, direction, legend } = flags;
  const { plan, file, events } = await subjectOf(source, flags);
  if (events) warnOfStrangers(plan, events);
  const markdown = flags.markdown || /\.(md|markdown)$/i.test(output ?? "");
  const diagram = draw(plan, { direction, legend, markdown, events });
  if (output !== undefined) {
    await refuseToReplace(output, [file, flags.trace, flags.store]);
    await writeText(output, diagram);
  }

  if (flags.json) printJson({ format: markdown ? "markdown" : "mermaid", diagram, file: output });
  else if (output === undefined) print(diagram);
  else note(`Wrote ${output}.`, "dim");
  return EXIT.done;
}

async function subjectOf(source: string | undefined, flags: Flags): Promise<Subject> {
  if (flags.run !== undefined) {
    const run = await storedRun(flags.run, flags);
    return source === undefined ? run : { ...run, ...(await graphIn(source)) };
  }
  if (flags.trace !== undefined) return tracedRun(source, flags.trace);
  if (source === undefined) throw usageError("Give a graph, --run ID or --trace FILE.");
  try {
    return await graphIn(source);
  } catch (error) {
    if (!hasCode(error, "missing-file")) throw error;
    return storedRun(source, flags).catch((other) =>
      Promise.reject(hasCode(other, "unknown-run") ? error : other),
    );
  }
}

const graphIn = (source: string): Promise<Subject> => load(source, LOAD_OPTIONS);

async function storedRun(id: string, flags: Flags): Promise<Subject> {
  const { withRuntime } = await import("../running/runtime.ts");
  return withRuntime(flags, async (runtime) => ({
    plan: await runtime.plan(id),
    events: await runtime.events(id),
  }));
}

async function tracedRun(given: string | undefined, trace: string): Promise<Subject> {
  const events = await readTraceFile(trace);
  if (events.length > 0) makePrivate(trace);
  const source = given ?? events.find((event) => event.event === "run_start")?.file;
  if (typeof source !== "string")
    throw usageError(`"${trace}" does not say where its graph is. Give the graph too.`);
  return { ...(await graphIn(source)), events };
}

function warnOfStrangers(plan: Plan, events: readonly JournalEvent[]): void {
  const known = new Set(allNodes(plan).map(({ id }) => id));
  const named = events.flatMap((event) =>
    "node" in event && !known.has(event.node) ? event.node.split("/", 1) : [],
  );
  const strangers = [...new Set(named)].filter((id) => !known.has(id));
  if (strangers.length > 0)
    warn(
      "unknown-node",
      `The run has nodes that "${plan.name}" lacks, which are not drawn: ${strangers.join(", ")}.`,
    );
}

async function refuseToReplace(output: string, sources: (string | undefined)[]): Promise<void> {
  const real = (path?: string): Promise<string | undefined> | undefined =>
    path === undefined ? undefined : realpath(path).catch(() => undefined);
  const [target, ...read] = await Promise.all([output, ...sources].map(real));
  if (target !== undefined && read.includes(target))
    throw usageError(`The diagram is drawn from "${output}", and would replace it. Give -o another name.`);
}
