import { fitted } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import type { Frame, Visit } from "./run.ts";
import type { State } from "./state.ts";

// A dry run follows what rests on a placeholder, so that it can forgive a fault there and still report any other.

/** What holds the visit gets its result, so that is made up too. */
export function markMadeUp(visit: Visit): void {
  visit.frame.run.madeUpFields ??= new Set();
  for (let each: Visit | undefined = visit; each; each = each.parent) each.isMadeUp = true;
}

/** The write if its field takes it, or else one that fits. A reducer that refuses both gets none. */
export function madeUpWrite({ run, graph }: Frame, state: State, [field, value]: Change): Change[] {
  run.madeUpFields?.add(field);
  const { schema = {} } = graph.plan.state.find(({ name }) => name === field) ?? {};
  // Null would clear the field, but here it is only what the placeholder lacks.
  const given = value === null ? [] : [value];
  for (const written of [...given, fitted(schema, value, field)]) {
    try {
      state.preview([[field, written]]);
      return [[field, written]];
    } catch {}
  }
  return [];
}
