import { run } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Agent } from "../config/agent.ts";
import type { Helper } from "../context/summaries.ts";
import type { Model } from "../models/model.ts";
import { builtIns, type TurnInput, turnPlan } from "./plan.ts";

const MOST_EMBEDDED_CHARACTERS = 1000;

/** Compression's calls are not kept as runs: the cache has what comes of them. */
export function helperOf(
  agent: Agent,
  model: Model,
  signal: AbortSignal,
  log: (line: string) => void,
): Helper {
  let hasFailed = false;
  let canEmbed = true;
  return {
    async ask(system, content, max_len) {
      if (hasFailed) return undefined;
      const plan = turnPlan(
        { ...agent, enable_thinking: agent.enable_thinking && false, sampling: { temperature: 0, max_len } },
        {},
      );
      const input: TurnInput = { system, messages: [{ role: "user", content }] };
      const { ok, output, error } = await run({ plan }, input, {
        providers: [model],
        builtIns,
        signal,
      });
      signal.throwIfAborted();
      hasFailed = !ok;
      if (hasFailed) log(`Older messages are not compressed in this turn. ${messageOf(error?.message)}`);
      return ok ? String(output).trim() : undefined;
    },
    async embed(text) {
      const vector = canEmbed
        ? await model.embedding(text.slice(0, MOST_EMBEDDED_CHARACTERS), signal).catch(() => undefined)
        : undefined;
      canEmbed = vector !== undefined;
      return vector;
    },
  };
}
