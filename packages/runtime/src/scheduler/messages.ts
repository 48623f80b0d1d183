import type { Json } from "@graph/spec/json";
import type { Received, Visit } from "./run.ts";

/** What a visit that has ended sends along its edges. */
export function messageFrom(visit: Visit, value: Json): Received {
  const message: Received = { from: visit.node, task: visit.task, value };
  if (visit.isPassedOver) message.handedOn = visit.inputs;
  else if (visit.error) message.failed = visit;
  return message;
}
