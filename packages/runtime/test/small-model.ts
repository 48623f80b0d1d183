import { ProviderError } from "@graph/runtime";
import { expect } from "vitest";

export const isSummary = (request) => /^You summarise/.test(request.system ?? "");

/** Words that differ from seed to seed. */
export const prose = (chars: number, seed = 0) =>
  `text ${seed} and some more words to fill the page. `.repeat(Math.ceil(chars / 30)).slice(0, chars);

function expectPaired({ messages, tools, disabledTools = [] }) {
  const [ids, names] = [new Set(), [...tools, ...disabledTools].map(({ name }) => name)];
  let open = [];
  for (const message of messages) {
    if (message.role === "tool") expect(message.callId).toBe(open.shift());
    else {
      expect(open).toEqual([]);
      open = (message.toolCalls ?? []).map(({ id }) => id);
      for (const { id, name } of message.toolCalls ?? []) {
        expect(names).toContain(name);
        expect(ids.size + 1).toBe(ids.add(id).size);
      }
    }
  }
  expect(open).toEqual([]);
}

/**
 * A model with a context, which refuses a request that is too long, or whose calls and results are not paired.
 * `answer` gives text, `{ calls }` or `{ chunks }`. Its summaries keep each word that begins with `REF-`.
 */
export function smallModel(context: number, answer, quirks = {}) {
  const {
    name = "test",
    charsPerToken = 3.5,
    saysSize = false,
    countsAnswer = true,
    isBilled = false,
  } = quirks;
  const model = {
    apiVersion: 1,
    name,
    /** Those that it took, summaries aside. */
    requests: [],
    summaries: [],
    refusals: 0,
    sizes: [],
    get calls() {
      return model.requests.length + model.summaries.length + model.refusals;
    },
    async *stream(request) {
      expectPaired(request);
      const { system, messages, tools, maxTokens } = request;
      const inputTokens = Math.ceil(JSON.stringify([system, messages, tools]).length / charsPerToken);
      if (inputTokens + (countsAnswer ? maxTokens : 0) > context) {
        model.refusals++;
        const said = saysSize ? `This model's maximum context length is ${context} tokens.` : "Too long.";
        throw new ProviderError("context-too-long", said, { unbilled: !isBilled });
      }
      model.sizes.push(inputTokens);
      const position = (isSummary(request) ? model.summaries : model.requests).push(request);
      const reply = isSummary(request)
        ? `Summary ${position}: ${[...new Set(messages[0].content.match(/REF-\w+/g))].join(" ")}`
        : await answer(request, position);
      if (reply instanceof Error) throw reply;
      yield* reply.chunks ?? [];
      for (const [at, [name, args = {}]] of (reply.calls ?? []).entries())
        yield { type: "tool_call", id: `c${position}_${at}`, name, args };
      if (typeof reply === "string") yield { type: "text", text: reply };
      yield {
        type: "finish",
        reason: reply.calls ? "tool_calls" : "stop",
        usage: { inputTokens, outputTokens: 9 },
      };
    },
  };
  return model;
}

export const sent = (request) => JSON.stringify(request.messages);
