import type { Json } from "@graph/spec/json";
import type { Visit } from "./run.ts";
import { countWait } from "./waits.ts";

export function startReceiving(visit: Visit): void {
  if (visit.isReceiving) return;
  const { receivers } = visit.frame.run;
  const name = visit.node.features.signal as string;
  visit.isReceiving = true;
  receivers.set(name, (receivers.get(name) ?? new Set<Visit>()).add(visit));
  countWait(visit, 1);
}

export function stopReceiving(visit: Visit): void {
  const { receivers } = visit.frame.run;
  const name = visit.node.features.signal as string;
  visit.isReceiving = false;
  receivers.get(name)?.delete(visit);
  if (receivers.get(name)?.size === 0) receivers.delete(name);
  countWait(visit, -1);
}

/** The same in each attempt of the visits around it. A conversation goes on after a retry, so a call goes by its name. */
function placeOf(visit: Visit): string {
  const { parent, repeater, call, ownPlace } = visit;
  return parent && repeater ? `${placeOf(parent)}/${call?.key ?? ownPlace}` : "";
}

/** Its sender will not send it again, so an attempt that fails leaves the signal to the next. */
export function noteSignal(visit: Visit, position: number, data: Json): void {
  const keeper = visit.repeater ?? visit;
  visit.frame.run.signalsTaken.add(position);
  keeper.signalsKept ??= new Map();
  keeper.signalsKept.set(placeOf(visit), data);
}

/** The data that an earlier attempt had in this visit's place. */
export function keptSignal(visit: Visit): Json | undefined {
  return (visit.repeater ?? visit).signalsKept?.get(placeOf(visit));
}
