import * as v from "valibot";
import { chatCalls, chatInputTokens, choicesBytes, WORDING } from "../analysis/chat-calls.ts";
import { isObject, type JsonSchema } from "../json/values.ts";
import { turnsOf } from "../plan/models.ts";
import { type AgentNode, handoffToolOf } from "../plan/plan.ts";
import { byteLength } from "../plan/tokens.ts";
import { holdsMedia } from "../schema/media.ts";
import { objectOf, TEXT } from "../typing/type.ts";
import { choiceType } from "../v1/inference.ts";
import { flag, key, outputKey, word } from "../v1/keys.ts";
import { placedWords } from "../v1/values.ts";
import { exampleKeys, lowerExamples } from "./examples.ts";
import type { NodeType, Reader } from "./node-type.ts";
import {
  historyAccess,
  lowerPromptSettings,
  maxTurnsKey,
  promptKeys,
  residentNote,
  toolsKey,
} from "./prompting.ts";

const keys = {
  ...promptKeys,
  output: outputKey,
  ...exampleKeys,
  tools: toolsKey,
  max_turns: maxTurnsKey,
  on_max_turns: key(v.picklist(["fail", "answer"]), "With `answer`, the last turn has no tools."),
  on_max_tokens: key(v.picklist(["fail", "answer"]), "With `answer`, a text that is cut off stands."),
  history_write: key(flag, "Whether the exchange is added to `history`. Default true."),
  handoff: key(flag, "Offers the choices in `next` as tools. The result is { choice, text }."),
  default: key(word, "With `handoff`, the choice that is taken when the agent only answers."),
};

const {
  prompt: _prompt,
  prompt_file: _promptFile,
  output: _output,
  examples: _examples,
  max_examples: _maxExamples,
  handoff: _handoff,
  default: _default,
  ...defaults
} = keys;

/** The fields of an agent that has choices and declares no `output`. */
const WITH_REASON: JsonSchema = {
  type: "object",
  properties: { reason: { type: "string" } },
  additionalProperties: false,
};

export const agent: NodeType<AgentNode, typeof keys> = {
  keys,
  defaults,
  failsByItself: true,
  writesProse: ({ output, next, handoff }) => output === undefined && (!isObject(next) || handoff === true),

  async lower(reader) {
    const { keys } = reader;
    const settings = await lowerPromptSettings(reader);
    if (settings.prompt === undefined && settings.history === undefined)
      reader.missing('An agent needs "prompt" or "prompt_file".');
    const output = keys.handoff ? undefined : reader.resultFields("output", WITH_REASON);
    for (const [name, field] of Object.entries(output?.properties ?? {})) {
      if (!holdsMedia(field)) continue;
      reader.draft
        .at("output")
        .at(output?.required?.includes(name) ? name : `${name}?`)
        .error(
          "type-mismatch",
          `A model answers in text, so "${name}" cannot hold media. Make media with a generate node, a command or code.`,
        );
    }
    return {
      type: "agent",
      ...settings,
      output,
      ...lowerExamples(reader, output),
      tools: reader.tools("tools"),
      maxTurns: keys.max_turns ?? 10,
      onMaxTurns: keys.on_max_turns ?? "fail",
      ...(keys.on_max_tokens === "answer" && { keepsCutText: true }),
      historyWrite: keys.history_write ?? true,
      handoff: lowerHandoff(reader),
    };
  },

  resultType: ({ output, handoff }, draft) =>
    handoff ? objectOf({ choice: choiceType(draft), text: TEXT }) : (output ?? TEXT),
  fieldsAdvice: 'Give the agent an "output" to get fields.',
  namesInSet: { calls: () => ({ type: "array" }) },

  stateReads: historyAccess,
  stateWrites: (node, draft) => (node.historyWrite ? historyAccess(node, draft) : []),
  modelCalls: chatCalls({
    settings: (node) => node,
    calls: (node, { models }) => turnsOf(node, models) + (node.output ? node.repairs : 0),
    inputTokens: (node, attempt) =>
      chatInputTokens(node, attempt, node.handoff ? handoffBytes(node) : byteLength(node.output)),
  }),
  hasEffects: ({ history, historyWrite }) => history !== undefined && historyWrite,

  brackets: ["[", "]"],
  isResident: ({ resident }) => resident === true,
  note: (node) => [residentNote(node), node.handoff && "hands over"].filter(Boolean).join(", ") || undefined,
};

/** Each tool has its choice's name twice, and the runtime's words. The prompt's own allowance covers one name. */
const handoffBytes = (node: AgentNode): number =>
  choicesBytes(node) + (node.choices?.length ?? 0) * 2 * WORDING;

function lowerHandoff(reader: Reader<typeof keys>): AgentNode["handoff"] {
  const { keys, draft, choices } = reader;
  const conflict = (key: string, message: string): void =>
    draft.at(key).error("conflicting-keys", message, { key: true });
  if (!keys.handoff) {
    if (keys.default !== undefined && !draft.hasInvalidKey)
      conflict("default", 'On an agent, "default" goes with "handoff: true".');
    return undefined;
  }
  if (keys.output !== undefined)
    conflict(
      "output",
      'An agent with "handoff" answers in plain text, and its result is { choice, text }. Remove "output".',
    );
  if (!choices) {
    reader.missing(
      '"handoff" needs a "next" that maps each choice to a node, such as { billing: billing, answered: done }.',
    );
    return undefined;
  }
  const names = choices.map(({ name }) => name);
  const plain = reader.choice("default") ?? names.find((name) => name === "default");
  if (plain === undefined)
    reader.missing(
      `"handoff" needs a "default", the choice for when the agent only answers: one of ${names.join(", ")}.`,
    );
  for (const [tool, place] of placedWords(keys.tools, draft.at("tools"))) {
    const choice = names.find((name) => name !== plain && handoffToolOf(name) === tool);
    if (choice !== undefined)
      place.error(
        "conflicting-keys",
        `The choice "${choice}" is offered as a tool of this name. Rename one of them.`,
      );
  }
  return { default: plain ?? "" };
}
