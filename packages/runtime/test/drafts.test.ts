import { type Provider, run } from "@graph/runtime";
import { expect, test } from "vitest";

const fenced = (object: object): string => `\n\`\`\`json\n${JSON.stringify(object)}\n\`\`\`\n`;
const DRAFT = fenced({ choice: "pay" });

/** What a gate chooses, and how many replies that took. Asked again, the model says only "hold". */
async function decide(reply: string): Promise<unknown[]> {
  let replies = 0;
  const provider: Provider = {
    apiVersion: 1,
    name: "own",
    async *stream() {
      yield { type: "text", text: replies++ === 0 ? reply : "hold" };
      yield { type: "finish", reason: "stop" };
    },
  };
  const nodes = {
    gate: { type: "gate", model: "own/m", prompt: "Pay?", next: { pay: "paid", hold: "held" } },
    paid: { type: "output", value: "paid" },
    held: { type: "output", value: "held" },
  };
  const { output, error } = await run({ graph: 1, nodes }, "", { providers: [provider] });
  return [error ?? output, replies];
}

test.each([
  `<thinking>${DRAFT}No.</thinking>{"choice": "hold"}`,
  `Well. <think>{"choice": "p${DRAFT}</think> {"choice": "hold"}`,
  `<Reasoning>${DRAFT}</Reasoning>\nhold`,
  `{"choice": "hold"} <thought>${DRAFT}</thought>`,
  `${fenced({ choice: "hold" })}Again: {"choice": "hold"}`,
  `${fenced({ choice: "hold" })}The order was {"id": 7}.`,
  fenced({ reason: '<thinking>", "choice": "pay"}', choice: "hold", more: "</thinking>" }),
])("the answer in %j is hold", async (reply) => {
  expect(await decide(reply)).toEqual(["held", 1]);
});

test.each([
  `${DRAFT}No, it is a duplicate.\n{"choice": "hold"}`,
  `${DRAFT}Or rather:${fenced({ choice: "hld" })}`,
  `<thinking>${DRAFT}</thinking>`,
])("the model is asked again after %j", async (reply) => {
  expect(await decide(reply)).toEqual(["held", 2]);
});
