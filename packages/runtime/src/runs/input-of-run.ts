import type { JsonObject } from "@graph/spec/json";
import type { Store } from "../extensions/store.ts";
import type { Platform } from "../platform/platform.ts";
import { startOf } from "../scheduler/replay.ts";
import { Engine } from "./engine.ts";
import { readRun } from "./reading.ts";

/** A stored run's input, fit for a file that people share: it has `${NAME}` for each credential. `others` names what else it was given. */
export async function inputOfRun(
  platform: Platform,
  store: Store,
  id: string,
): Promise<{ graph: string; input: JsonObject; hasCredentials: boolean; others: string[] }> {
  const { stored, program, environment, journal } = await readRun(new Engine(platform, { store }), id);
  const { input: given, vars = {}, model, files = [] } = startOf(id, journal);
  const input = environment.hide(given);
  const had = {
    vars: Object.keys(vars).length > 0,
    model,
    thread: stored.thread,
    attachments: files.length > 0,
  };
  const others = Object.entries(had).flatMap(([name, value]) => (value ? name : []));
  return {
    others,
    graph: program.plan.name,
    input,
    hasCredentials: JSON.stringify(input) !== JSON.stringify(given),
  };
}
