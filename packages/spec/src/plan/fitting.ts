import { turnsOf } from "./models.ts";
import type { AgentNode, GraphPlan, ModelFacts, ModelSettings, PromptSettings } from "./plan.ts";

// What keeping a conversation within a context may add. A run holds to these numbers, and validation adds them up.

/** The longest output of a call that summarises, reasoning included. */
export const SUMMARY_TOKENS = 4000;
/** The most calls that summarise a history. They read about ten times the context. */
export const HISTORY_SUMMARIES = 20;
/** Estimates of tokens can be wrong by about a tenth. */
const MARGIN = 0.9;
/** About what is left of a result that has given way. */
const STUB_TOKENS = 200;

/** The settings of a node that talks to a model. */
type Talker = PromptSettings & { tools?: readonly string[]; maxTurns?: number };

/** The calls to one model that a visit may make besides its turns. */
export interface ExtraCalls {
  summaries: number;
  /** Of a request that was refused as too long. */
  resends: number;
}

/** How many tokens are kept for the answer, and how many a request may have before its old parts give way. */
export function roomOf(
  { maxTokens, isMaxTokensDefault, maxContextTokens = Infinity }: ModelSettings,
  { context = Infinity, maxInput = Infinity, maxOutput = Infinity }: ModelFacts,
): { answer: number; mark: number } {
  const answer = Math.floor(Math.min(maxTokens, maxOutput, context / (isMaxTokensDefault ? 4 : 2)));
  const input = Math.min(context - answer, maxInput);
  return { answer, mark: Math.floor(Math.min(input * MARGIN, maxContextTokens)) };
}

export function extraCallsOf(talker: Talker, models: GraphPlan["models"], facts: ModelFacts): ExtraCalls {
  const { history, resident, keepLast, prompt, maxTokens, tools = [] } = talker;
  const turns = talker.maxTurns === undefined ? 1 : turnsOf({ ...talker, tools } as AgentNode, models);
  const hasPast = (history !== undefined || resident === true) && (keepLast !== 0 || prompt === undefined);
  if (!hasPast && turns === 1) return { summaries: 0, resends: 0 };
  // Results give way without a call. So a loop needs a summary only once its own words and their stubs fill half of the room.
  const { mark } = roomOf(talker, facts);
  const filled =
    facts.context === undefined ? Infinity : ((turns - 1) * (maxTokens + STUB_TOKENS)) / (mark / 2);
  const ofPast = history === undefined ? 1 : HISTORY_SUMMARIES;
  const summaries = (hasPast ? ofPast : 0) + Math.floor(Math.min(filled, (turns - 1) / 2));
  return { summaries, resends: facts.context === undefined ? 4 : 2 };
}
