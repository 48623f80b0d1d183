import type { JsonObject } from "@graph/spec/json";
import type { Store } from "../extensions/store.ts";
import type { Platform } from "../platform/platform.ts";
import { startOf } from "../scheduler/replay.ts";
import { Engine } from "./engine.ts";
import { readRun } from "./reading.ts";

/** A stored run's input, fit for a file that people share: it has `${NAME}` for each credential. */
export async function inputOfRun(
  platform: Platform,
  store: Store,
  id: string,
): Promise<{ graph: string; input: JsonObject; hasCredentials: boolean }> {
  const { program, environment, journal } = await readRun(new Engine(platform, { store }), id);
  const { input: given } = startOf(id, journal);
  const input = environment.hide(given);
  return { graph: program.plan.name, input, hasCredentials: JSON.stringify(input) !== JSON.stringify(given) };
}
