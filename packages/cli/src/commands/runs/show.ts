import type { JournalEvent, RunResult } from "@graph/runtime";
import { didYouMean, GraphError } from "@graph/spec/errors";
import { usageError } from "../../errors.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import type { StoreFlags } from "../../flags.ts";
import { instructions } from "../../people/instructions.ts";
import { costTable } from "../../print/cost.ts";
import { describeEvent, nodeOf } from "../../print/events.ts";
import { duration, excerpt, indent, table, timestamp, valueText } from "../../print/format.ts";
import { jsonPieces } from "../../print/json.ts";
import { print, writePieces } from "../../print/streams.ts";
import { withRuntime } from "../../running/runtime.ts";

interface Flags extends StoreFlags {
  at?: number;
  node?: string;
  full?: boolean;
}

/** An event with its place in the journal, from 1. */
type Step = [number, JournalEvent];

export default async function show(id: string, flags: Flags): Promise<ExitCode> {
  const { at, node } = flags;
  const [journal, result] = await withRuntime(flags, async (runtime) => {
    const events = await runtime.events(id);
    if (at !== undefined && at > events.length)
      throw usageError(`Run ${id} has only ${events.length} steps.`);
    // The run may be going on, and the result must match the timeline.
    return [events.slice(0, at), await runtime.get(id, { upTo: at ?? events.length })] as const;
  });
  const steps = stepsOf(result.usage.isMock ? journal.map(marked) : journal, node);
  if (flags.json) await writePieces(jsonPieces({ ...result, events: steps.map(([, event]) => event) }));
  else {
    const began = journal[0]?.at ?? 0;
    const graph = journal.find((event) => event.event === "run_start")?.graph;
    print(
      `Run ${id} of ${graph}, started ${timestamp(began)}: ${result.status}${at ? ` at step ${at}` : ""}\n\n`,
    );
    await writePieces(timeline(steps, began, flags.full || node !== undefined));
    for (const [title, text] of sections(result)) print(`\n${title}\n${indent(text)}`);
    if (result.status === "paused" && at === undefined) print(instructions(result, flags));
  }
  return EXIT.done;
}

/** For a mock run of 0.1.0, whose calls do not say so. A reply that a fork has from its original has no usage. */
function marked(event: JournalEvent): JournalEvent {
  const isOwn = event.event === "model_call" || event.event === "model_error" || "usage" in event;
  return isOwn ? { ...event, isMock: true } : event;
}

function stepsOf(journal: JournalEvent[], node: string | undefined): Step[] {
  const steps = journal.map((event, position): Step => [position + 1, event]);
  if (node === undefined) return steps;
  const own = steps.filter(([, event]) => `${nodeOf(event) ?? ""}/`.startsWith(`${node}/`));
  if (own.length > 0) return own;
  const known = new Set(journal.flatMap((event) => nodeOf(event) ?? []));
  throw new GraphError("unknown-node", `No node "${node}" has run.${didYouMean(node, known)}`);
}

function* timeline(steps: Step[], began: number, isFull: boolean): Generator<string> {
  const told = steps.flatMap(([step, event]) => {
    const description = describeEvent(event);
    return description ? { step, event, ...description } : [];
  });
  const rows = told.map(({ step, event, summary, detail }) => [
    String(step),
    duration(event.at - began),
    nodeOf(event) ?? "(run)",
    detail === undefined || isFull ? summary : `${summary}: ${excerpt(detail, 60)}`,
  ]);
  for (const [position, line] of table([["STEP", "TIME", "NODE", "EVENT"], ...rows]).entries()) {
    const detail = told[position - 1]?.detail;
    yield `${line}\n`;
    if (isFull && detail !== undefined) yield `${indent(valueText(detail).trimEnd(), 8)}\n`;
  }
}

function* sections({
  usage,
  state,
  status,
  ok,
  output,
  error,
  incomplete,
}: RunResult): Generator<[title: string, text: string]> {
  if (usage.modelCalls > 0) yield ["Cost", costTable(usage)];
  if (Object.keys(state).length > 0) yield ["State", valueText(state)];
  else if (incomplete) yield ["State", `It cannot be worked out here. ${incomplete}`];
  if (ok) yield ["Output", valueText(output)];
  if (status === "failed" || status === "cancelled") yield ["Error", `${error.code}: ${error.message}`];
}
