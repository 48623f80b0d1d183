import { getOwn, isObject, type JsonSchema } from "@graph/spec/json";
import { holdsMedia } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import type { Chunks, Store, StoredRun } from "../extensions/store.ts";
import { openWaits } from "../result.ts";
import type { ResumeOptions } from "../runs/options.ts";
import type { ReplayedRun } from "../runs/reading.ts";
import { mediaIdsIn } from "./ids.ts";
import { Intake } from "./intake.ts";
import { chunkIn } from "./storing.ts";

// Media that comes to a run after its start.

/** The options of a resume with media values in its answers and its `set`, and what the run needs for them. */
export async function takeIntoResume(
  store: Store,
  { run, program, stored }: ReplayedRun,
  options: ResumeOptions,
): Promise<{ options: ResumeOptions; chunks: Chunks[] }> {
  const { namespace } = stored as StoredRun;
  const [forms, state] = [
    new Intake(store, namespace, "invalid-answer"),
    new Intake(store, namespace, "invalid-state"),
  ];
  const waits = openWaits(run, run.status === "failed");
  const takeAnswer = (id: string | undefined, given: unknown): unknown => {
    const wait = waits.find((each) => each.id === id);
    const isChoice = typeof given === "string" && wait?.choices.length;
    return wait?.form && !isChoice ? forms.takeFields(wait.form, given, `The answer to "${id}"`) : given;
  };
  const takeWrite = (name: string, given: unknown): unknown => {
    const field = program.graphs.flatMap(({ plan }) => plan.state).find((each) => each.name === name);
    const schema =
      (field?.reduce === "append" && !Array.isArray(given) ? field.schema.items : field?.schema) ?? {};
    return state
      .take({ properties: { [name]: schema } }, { [name]: given }, '"set"')
      .then((taken) => getOwn(taken as Record<string, unknown>, name));
  };
  const each = async <T>(values: T, take: (key: string, value: unknown) => unknown): Promise<T> => {
    if (!isObject(values)) return values;
    const entries = [];
    for (const [key, value] of Object.entries(values)) entries.push([key, await take(key, value)]);
    return Object.fromEntries(entries);
  };
  const answer = waits.length === 1 ? await takeAnswer(waits[0]?.id, options.answer) : options.answer;
  const [answers, set] = [await each(options.answers, takeAnswer), await each(options.set, takeWrite)];
  return {
    options: { ...options, answer, answers, set },
    chunks: [forms.chunks, state.chunks].filter(({ roots }) => roots.length > 1),
  };
}

/** A signal's data with media values, as the first of the `schemas` that can take it reads it. */
export async function takeIntoSignal(
  store: Store,
  namespace: string,
  schemas: readonly (JsonSchema | undefined)[],
  given: unknown,
): Promise<{ data: unknown; chunks?: Chunks }> {
  let refusal: unknown;
  for (const schema of schemas.filter(holdsMedia)) {
    const intake = new Intake(store, namespace, "invalid-signal");
    try {
      return {
        data: await intake.take(schema as JsonSchema, given, "The signal's data"),
        chunks: intake.chunks,
      };
    } catch (error) {
      refusal ??= error;
    }
  }
  if (schemas.every(holdsMedia)) throw refusal;
  return { data: given };
}

/** A mock fork of a real run is stored apart from it, and must not lose its files with it. */
export async function copiesFor(
  store: Store,
  from: string,
  journal: readonly JournalEvent[],
): Promise<Chunks> {
  const added = [];
  for (const id of mediaIdsIn(journal)) added.push(await chunkIn(store, from, id));
  return { added: added.filter((chunk) => chunk !== undefined), roots: [] };
}
