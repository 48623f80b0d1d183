import { canonicalJson, type Json } from "@graph/spec/json";
import { isSamePlan } from "@graph/spec/plan";
import type { RunStartEvent } from "../events.ts";
import type { NewRun } from "../extensions/store.ts";
import { fingerprint } from "../fingerprint.ts";
import type { Program } from "../program.ts";
import { startOf } from "../scheduler/replay.ts";
import type { Environment } from "../secrets/environment.ts";
import { restoreEvents } from "../stores/reading.ts";
import type { Engine } from "./engine.ts";
import { givenNamespace } from "./namespaces.ts";
import { planOf } from "./reading.ts";

/** What a caller asked for, before the graph has checked it and filled in its defaults. */
export function requestOf(asked: readonly (Json | undefined)[], environment: Environment): string {
  return fingerprint(canonicalJson(environment.hide(asked.map((part) => part ?? null))));
}

interface Repeat {
  record: NewRun;
  program: Program;
  isCompiled: boolean;
  /** As far as it is known before its input is checked. */
  start: Omit<RunStartEvent, "input">;
  /** Its input and vars as the graph takes them. */
  checked(): Pick<RunStartEvent, "input" | "vars">;
  environment: Environment;
}

const same = (a: unknown, b: unknown): boolean =>
  canonicalJson(JSON.parse(JSON.stringify([a]))) === canonicalJson(JSON.parse(JSON.stringify([b])));

/** Whether the store has a run under this id that was asked for in the same way. */
export async function isRepeated(engine: Engine, repeat: Repeat): Promise<boolean> {
  const { record, program, start, environment } = repeat;
  const stored = await engine.store.get(record.id);
  if (!stored || stored.thread !== record.thread) return false;
  if (givenNamespace(stored.namespace) !== givenNamespace(record.namespace)) return false;
  const earlier = startOf(
    record.id,
    await restoreEvents(engine.store, record.id, await engine.store.events(record.id, 0, 1)),
  );
  const hasOwnScript = start.hasOwnScript || earlier.hasOwnScript;
  const mannerOf = ({
    file,
    files,
    dryRun,
    thread,
    mock,
    model,
    limits,
    forkOf,
  }: Repeat["start"]): unknown => [
    [file, environment.hide(files), dryRun, thread, model, limits, forkOf],
    hasOwnScript ? environment.hide(mock) : mock !== undefined,
  ];
  if (!same(mannerOf(earlier), mannerOf(start))) return false;

  // A file or a module may be edited between two deliveries. A text or an object is itself what was asked for.
  if (start.file === undefined || start.isDraft || earlier.isDraft) {
    const isSame = repeat.isCompiled
      ? stored.graph === record.graph
      : isSamePlan(await planOf(engine, stored), program.plan);
    if (!isSame) return false;
  }
  if (earlier.request === start.request) return true;
  const { input, vars = {} } = environment.hide(repeat.checked());
  return same([earlier.input, earlier.vars ?? {}], [input, vars]);
}
