import type { ModelRequest } from "../extensions/provider.ts";
import type { Visit } from "../scheduler/run.ts";

const OF_ONE_VISIT = /\{\{(?:(?!\}\}).)*\b(item|index|visit|previous|received)\b/s;
const OF_ONE_RUN = /\{\{(?!\s*vars\.[\w.]+\s*\}\})/;

/** Whether its node has other visits near it in time: it is in a map of several items or in a loop, at any depth. */
function hasSiblings(visit: Visit | undefined): boolean {
  if (!visit) return false;
  const { index, parent, frame, node } = visit;
  if (index >= 0 && (parent?.items?.values.length ?? 0) > 1) return true;
  return frame.graph.plan.loops.some(({ nodes }) => nodes.includes(node.plan.id)) || hasSiblings(parent);
}

/** How much of a conversation's requests is sent again. Writing to a cache costs extra, so a one-off call asks for none. */
export function cacheFor(
  visit: Visit,
  hasLaterTurns: boolean,
  system: { template?: string; text?: string },
  hasExamples: boolean,
): ModelRequest["cache"] {
  if (hasLaterTurns) return true;
  const { template = "", text } = system;
  // Examples are long, and every run of the graph sends them.
  if (hasExamples && !OF_ONE_RUN.test(template)) return "system";
  const isShared = (text !== undefined || hasExamples) && !OF_ONE_VISIT.test(template) && hasSiblings(visit);
  return isShared ? "system" : undefined;
}
