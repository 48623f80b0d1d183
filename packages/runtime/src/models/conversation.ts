import { didYouMean, GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { ALLOWANCE, type ModelSettings, splitModel, withPlainMedia } from "@graph/spec/plan";
import type { ModelReplyEvent, PromptEvent } from "../events.ts";
import type { Message, ToolDefinition } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import { unusableAnswer } from "../mock/provider.ts";
import type { BoundTool } from "../tools/bind.ts";
import { callTool, isBeyondModel } from "../tools/call.ts";
import { wireName } from "../tools/names.ts";
import { Toolbox } from "../tools/toolbox.ts";
import type { AnswerReader } from "./answer.ts";
import { cacheFor } from "./caching.ts";
import { callModel } from "./call.ts";
import type { Examples } from "./examples.ts";
import type { Frame } from "./fitting/composer.ts";
import { Dialogue, NO_PAST, type Past } from "./fitting/dialogue.ts";
import { Fitter } from "./fitting/fitter.ts";
import type { Handoffs } from "./handoff.ts";
import type { Question } from "./outgoing.ts";
import { callsToMake, handoffKey, resultCutter, textOf, toolCallsOf, wholeResult } from "./transcript.ts";
import { trimMiddle } from "./trim.ts";

export interface Conversation {
  /** Starts the key of each of its calls, to tell several conversations in one visit apart. */
  prefix: string;
  /** Called only if the prompt is not in the journal yet. */
  opening(): Promise<Pick<PromptEvent, "text" | "system" | "attachments">>;
  /** They come before all else in each request, never give way, and are no part of the dialogue. */
  examples?: Examples;
  past?: Past;
  /** Its provider makes each request fit, so nothing is cut here. */
  isFittedElsewhere?: boolean;
  /** A later conversation will begin with this one. */
  goesOn?: boolean;
  settings: ModelSettings;
  models: readonly (string | undefined)[];
  tools: readonly string[];
  handoffs?: Handoffs;
  output: AnswerReader | undefined;
  /** Shared by a code node's conversations, where repairs count too. */
  turns: { left: number; most: number; countRepairs?: boolean };
  onMaxTurns: "fail" | "answer";
  /** It ends at a reply that calls tools, and leaves the calls to the caller. */
  returnsCalls?: boolean;
  /** Text that was cut off at the token limit is an answer, with a warning. */
  keepsCutText?: boolean;
  /** By turn: what to say after the results of its tool calls. */
  reminders?: Readonly<Record<number, string>>;
  defaultsFor?(provider: string, model: string): Partial<ModelSettings> | undefined;
}

export interface Concluded {
  value: Json;
  text: string;
  prompt: string;
  reply: ModelReplyEvent;
  /** The choice that the model took by calling it. */
  handedTo?: string;
  /** It has all turns before `reply`. The tools that were called beside a handoff are a turn of their own. */
  dialogue: Dialogue;
  memories: Fitter["memories"];
}

/** The one model loop: asks, runs the tools that the model calls, and sends an answer that misses its schema back. */
export function converse(job: Job, conversation: Conversation): Promise<Concluded> {
  return job.inTurn(() => takeTurns(job, conversation));
}

async function takeTurns(job: Job, conversation: Conversation): Promise<Concluded> {
  const { prefix, settings, output, turns, handoffs } = conversation;
  const { records } = job.visit;
  if (!records.get("prompt", `${prefix}0`)) {
    await job.busy(async () =>
      job.record({ event: "prompt", call: `${prefix}0`, ...(await conversation.opening()) }),
    );
  }
  const opening = records.get("prompt", `${prefix}0`) as PromptEvent;
  const { system, text: prompt } = opening;
  const tools = await job.busy(() => findTools(job, conversation.tools));
  const definitions = Array.from(
    tools,
    ([name, { description, input }]): ToolDefinition => ({ name, description, input: withPlainMedia(input) }),
  );
  handoffs?.refuseClashes(tools);
  definitions.push(...(handoffs?.definitions ?? []));

  const hasLaterTurns = conversation.goesOn || (conversation.tools.length > 0 && turns.most > 1);
  const hasFixedExamples = conversation.examples?.isFixed === true;
  const cache = cacheFor(
    job.visit,
    hasLaterTurns,
    { template: settings.system, text: system },
    hasFixedExamples,
  );
  const { past = NO_PAST, isFittedElsewhere, keepsCutText } = conversation;
  const dialogue = new Dialogue(past, opening, records, isFittedElsewhere ? wholeResult : resultCutter(job));
  const mayGiveWay =
    !isFittedElsewhere && (past.end > past.start || tools.size > 0 || conversation.goesOn === true);
  const examples = conversation.examples?.before(dialogue.question?.messages ?? []);
  const fitter = new Fitter(job, dialogue, { prefix, settings, examples, mayGiveWay, keepsCutText });
  const { memories } = fitter;
  const say = async (call: string, text: string): Promise<void> => {
    if (!records.get("prompt", call)) await job.record({ event: "prompt", call, text });
    dialogue.addPrompt(records.get("prompt", call) as PromptEvent);
  };

  let repairs = 0;
  let text = "";
  for (let turn = 1, isRepair = false; ; turn++) {
    if ((!isRepair || turns.countRepairs) && turns.left-- <= 0) throw outOfTurns(turns.most);
    const mustAnswer = isRepair || (turns.left === 0 && conversation.onMaxTurns === "answer");
    const frameFor = (model: string): Frame => ({
      ...(system !== undefined && { system }),
      ...(mustAnswer && tools.size > 0 ? { tools: [], disabledTools: definitions } : { tools: definitions }),
      ...(output && { output: output.schema }),
      ...(cache && { cache }),
      ...(examples && hasFixedExamples && { examples: examples.length / 2 }),
      ...samplingOf({ ...conversation.defaultsFor?.(...splitModel({ model })), ...settings }),
    });
    const reply = await callModel(job, `${prefix}${turn}`, conversation.models, fitter.asker(frameFor));
    const callsTools = toolCallsOf(reply.parts).length > 0;
    text += textOf(reply.parts);
    if (callsTools && conversation.returnsCalls)
      return { value: text, text, prompt, reply, dialogue, memories };

    const choices = toolCallsOf(reply.parts).map(({ name }) => handoffs?.choiceOf(name, tools));
    // Of two handoffs in one reply, the first counts.
    const handedTo = choices.find((choice) => choice !== undefined);
    if (handedTo !== undefined) {
      const left = choices.flatMap((choice, position) =>
        choice === undefined && !mustAnswer ? [] : position,
      );
      if (!records.get("step", handoffKey(reply)))
        await job.record({ event: "step", call: handoffKey(reply), value: left });
      // The next agent reads the results of the other calls, so they need no turn here.
      const { end } = dialogue;
      await runTools(job, reply, tools, () => dialogue.before(end));
      dialogue.addReply({ ...reply, parts: reply.parts.filter(({ type }) => type !== "text") });
      return { value: text, text, prompt, reply, dialogue, memories, handedTo };
    }
    if (handoffs && callsTools && tools.size === 0) throw handoffs.unknown(toolCallsOf(reply.parts)[0]?.name);

    if (!mustAnswer && (callsTools || reply.reason === "pause")) {
      // No turn would be left to read their results, so the tools do not run.
      if (turns.left <= 0) throw outOfTurns(turns.most);
      const { end } = dialogue;
      await runTools(job, reply, tools, () => dialogue.before(end));
      dialogue.addReply(reply);
      if (callsTools) text = "";
      const reminder = callsTools ? conversation.reminders?.[turn] : undefined;
      if (reminder !== undefined) await say(`${prefix}${turn}`, reminder);
      continue;
    }
    if (!output && callsTools && text === "" && tools.size === 0)
      throw new GraphError("invalid-output", 'The model called a tool, and this node has no "tools".');
    if (!output && ((callsTools && text === "") || reply.reason === "pause")) throw outOfTurns(turns.most);
    const { value, problems: misfits } = output?.read(text) ?? { value: text, problems: [] };
    const refine = misfits.length === 0 && output?.refine;
    const problems = refine ? await job.busy(() => refine(value)) : misfits;
    if (problems.length === 0) return { value, text, prompt, reply, dialogue, memories };

    if (reply.scripted !== undefined) job.warn("mock-unusable", unusableAnswer(reply, problems));
    if (repairs++ === settings.repairs) {
      throw new GraphError(
        "invalid-output",
        `The model's answer does not fit "output". ${problems.join(" ")}`,
      );
    }
    const complaint = `That answer cannot be used. ${trimMiddle(problems.join(" "), ALLOWANCE.complaint)}\nReply with one JSON object, and nothing else, that fits this schema:\n${JSON.stringify(output?.schema)}`;
    dialogue.addReply(reply);
    await say(`${prefix}${turn}`, complaint);
    [isRepair, text] = [true, ""];
  }
}

function outOfTurns(most: number): GraphError {
  return new GraphError(
    "max-turns",
    `The model had not answered after ${most} turns. Raise max_turns, or set on_max_turns: answer on an agent.`,
  );
}

/** Only what the graph sets is sent: many models refuse even a default temperature. */
function samplingOf({
  maxTokens,
  isMaxTokensDefault,
  temperature,
  effort,
  thinking,
}: ModelSettings): Omit<Question, "messages" | "tools"> {
  return {
    maxTokens,
    isMaxTokensDefault,
    ...(temperature !== undefined && { temperature }),
    ...(effort !== undefined && { effort }),
    ...(thinking !== undefined && { thinking }),
  };
}

/** By the name that the model sees. */
async function findTools(job: Job, names: readonly string[]): Promise<Map<string, BoundTool>> {
  const found = await Promise.all(
    names.map((name) => job.services.use(Toolbox).find(name, job.visit.frame.graph.plan, job.warn.bind(job))),
  );
  const tools = new Map<string, BoundTool>();
  for (const tool of found.flat()) {
    const other = tools.get(wireName(tool.name)) ?? tool;
    if (other.name !== tool.name) {
      throw new GraphError(
        "invalid-tool",
        `A model would see "${other.name}" and "${tool.name}" under one name. Rename one.`,
      );
    }
    tools.set(wireName(tool.name), tool);
  }
  return tools;
}

async function runTools(
  job: Job,
  reply: ModelReplyEvent,
  tools: Map<string, BoundTool>,
  messages: () => Message[],
): Promise<void> {
  const calls = callsToMake(reply, job.visit.records).map(({ id, name, args, key }) => {
    const tool = tools.get(name);
    const unknown = (): GraphError =>
      new GraphError("unknown-tool", `There is no tool "${name}".${didYouMean(name, tools.keys())}`);
    return callTool(job, key, tool?.name ?? name, tool ?? unknown(), args, {
      id,
      messages,
    });
  });
  await Promise.all(calls).catch(async (error) => {
    // A resume would make the other calls again if they were cut short.
    if (isBeyondModel(error)) await Promise.allSettled(calls);
    throw error;
  });
}
