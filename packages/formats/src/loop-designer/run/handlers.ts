import type { FormatHandler } from "@graph/runtime";
import { mapValues } from "@graph/spec/json";
import type { HandlerName } from "../names.ts";
import { Agent } from "./agent.ts";
import { branch, dispatch, parallel } from "./branches.ts";
import * as loops from "./loops.ts";
import * as primitives from "./primitives.ts";
import type { Registered } from "./slot-types.ts";
import { visit } from "./walk.ts";

type Step = (config: never, agent: Agent) => unknown;

export function handlersFor(registered: Registered): Record<HandlerName, FormatHandler> {
  const steps: Record<string, Step> = {
    ...mapValues(
      { ...primitives, parallel },
      (work): Step =>
        (config, agent) =>
          visit(config, agent, work),
    ),
    ...loops,
    goal: (_, agent) => agent.resolveGoal(),
  };
  const handlers = mapValues(
    steps,
    (step): FormatHandler =>
      (config, context) =>
        step(config as never, new Agent(context, registered)),
  );
  return { ...handlers, branch, dispatch } as Record<HandlerName, FormatHandler>;
}
