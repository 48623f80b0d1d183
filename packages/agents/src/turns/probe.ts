import { type JournalEvent, type Plan, type RuntimeOptions, run } from "@graph/runtime";
import { compileGraph, findNode, modelEntry } from "@graph/spec/plan";
import type { Agent } from "../config/agent.ts";
import { causeOf, type ModelCall } from "./causes.ts";
import { builtIns, type TurnInput, turnPlan } from "./plan.ts";

const PROBE_MS = 60_000;
/** The least that OpenAI's Responses API takes. */
const PROBE_TOKENS = 16;
const INPUT: TurnInput = { messages: [{ role: "user", content: "Say OK." }] };

/** Whether the model of a call that failed answers a tiny request, which holds nothing of any input. */
export async function probe(
  agent: Agent,
  failed: { plan: Plan; events: readonly JournalEvent[]; call: ModelCall },
  { providers, mock, dryRun, envFor }: RuntimeOptions,
  signal: AbortSignal,
): Promise<boolean> {
  const { call, events } = failed;
  const { models } = findNode(compileGraph(failed.plan), call.node).node?.graph.plan ?? failed.plan;
  const small = {
    ...agent,
    model: "probed",
    enable_thinking: undefined,
    sampling: { max_len: PROBE_TOKENS },
  };
  const plan = { ...turnPlan(small, {}), models: { probed: modelEntry(call.model, models) } };
  const { dir } = events.find((event) => event.event === "run_start") ?? {};
  const { ok, error } = await run({ plan, dir }, INPUT, {
    providers,
    mock,
    dryRun,
    envFor,
    builtIns,
    signal: AbortSignal.any([signal, AbortSignal.timeout(PROBE_MS)]),
  });
  return ok || (error !== undefined && error.code !== "cancelled" && causeOf(error, call) === "input");
}
