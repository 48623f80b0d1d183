import type { Fact } from "../events.ts";
import type { Run } from "../scheduler/run.ts";
import { rejection } from "../tools/call.ts";

const REASON = "The user sent a new message instead of answering.";

/** The facts that reject each open approval, as a person's answer would, so that no job needs to run for that. */
export function rejections({ waits }: Run, at: number): Fact[] {
  return [...waits.values()].flatMap(({ visit, event: { id, kind, call, tool = "" } }): Fact[] => {
    if (kind !== "approval" || visit.frozen) return [];
    const ofCall = { at, node: visit.path, task: visit.task, call };
    return [
      {
        event: "answer",
        ...ofCall,
        id,
        value: Object.freeze({ choice: "reject", reason: REASON }),
        isInterrupt: true,
      },
      { event: "tool_result", ...ofCall, tool, error: rejection(REASON) },
    ];
  });
}
