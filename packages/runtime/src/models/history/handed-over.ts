import { getMember, type JsonObject } from "@graph/spec/json";
import type { Visit } from "../../scheduler/run.ts";

/**
 * Whether the history ends where an agent of this run handed over, so that the user's message is in it and still needs
 * its answer. Other nodes may lie between that agent and this visit, which may also be in a child graph.
 */
export function isHandedOver(visit: Visit, field: string, last: JsonObject | undefined): boolean {
  const said = last?.role === "assistant" ? last.content : "";
  for (let at: Visit | undefined = visit; at && last; at = at.frame.owner) {
    const { frame, inputs } = at;
    for (const node of frame.graph.handingOver) {
      const { handoff, chat } = node.features;
      const result = frame.resultOf(node) ?? null;
      if (chat?.history !== field || !handoff?.isInHistory || getMember(result, "text") !== said) continue;
      // After a plain answer, the same words from the user are a new message.
      if (getMember(result, "choice") !== handoff.default || inputs.some(({ from }) => from === node))
        return true;
    }
  }
  return false;
}
