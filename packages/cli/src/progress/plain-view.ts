import type { RunEvent } from "@graph/runtime";
import { describeEvent, nodeOf } from "../print/events.ts";
import { duration, excerpt } from "../print/format.ts";
import { note } from "../print/streams.ts";
import type { View } from "./view.ts";

/** These hold a run's content, which `graph runs show` has and a log should not. */
const LEFT_OUT = new Set<RunEvent["event"]>(["prompt", "result", "step", "tool_result"]);

/** A line for each thing that a node does. */
export function plainView(): View {
  const began = Date.now();
  const failed = new Set<number>();
  return {
    hear(event) {
      const node = nodeOf(event);
      const description = LEFT_OUT.has(event.event) ? undefined : describeEvent(event);
      if (node === undefined || !description) return;
      // "aborted" is news only of work that something else stopped.
      if (event.event === "aborted" && failed.delete(event.task)) return;
      if (event.event === "failure") failed.add(event.task);
      if (event.event === "retry") failed.delete(event.task);
      const reason = "error" in event && event.error ? `: ${excerpt(event.error.message, 200)}` : "";
      note(`[${duration(event.at - began)}] ${node}: ${description.summary}${reason}`);
    },
  };
}
