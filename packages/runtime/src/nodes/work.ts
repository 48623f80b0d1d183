import { GraphError } from "@graph/spec/errors";
import type { Work } from "../jobs/job.ts";
import type { Program } from "../program.ts";
import { withToolWrites } from "../tools/writes.ts";
import { dryResult } from "./dry.ts";
import { prepareWork } from "./index.ts";
import { scriptedResult } from "./scripted.ts";

const prepared = new WeakMap<Program, Work>();

/** The function that does the work of any visit in a program. Its nodes are prepared once, for all runs. */
export function workOf(program: Program): Work {
  let work = prepared.get(program);
  if (work) return work;
  const bySerial = program.nodes.map((node) => withToolWrites(prepareWork(node), node));
  const scriptedOrOwn: Work = (job) => {
    const { mock } = job.services;
    return (mock && scriptedResult(job, mock)) ?? (bySerial[job.visit.node.serial] as Work)(job);
  };
  work = (job) => {
    const { node, refusal, exhausted } = job.visit;
    if (refusal) throw new GraphError(refusal.code, refusal.message);
    if (exhausted) {
      const { onExhausted = null, maxVisits } = node.plan;
      const spent = { choice: onExhausted, reason: `All ${maxVisits} visits are spent.` };
      return Object.freeze(node.features.handoff ? { ...spent, text: "" } : spent);
    }
    // An imported format's handlers have their own rules for a dry run.
    return job.services.isDryRun && !node.plan.builtIn ? dryResult(job, scriptedOrOwn) : scriptedOrOwn(job);
  };
  prepared.set(program, work);
  return work;
}
