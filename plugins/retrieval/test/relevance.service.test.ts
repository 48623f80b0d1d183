import { openaiCompatible } from "@graph/providers";
import type { Embeddings, Provider } from "@graph/runtime";
import { expect, onTestFinished, test } from "vitest";
import { STARTUP_MS, startLlamaServer } from "../../../packages/providers/test/llama-server.ts";
import { folderOf } from "../../files/test/support.ts";
import type { Collection } from "../src/index.ts";
import { open, sourcesFor } from "./support.ts";

// Model-written and model-labelled. Each is a document, and a question about it that avoids its key words.
const PARAPHRASES = [
  ["Employees get 28 days of paid holiday each year.", "How much vacation am I entitled to?"],
  [
    "If you are ill, tell your manager before ten and bring a doctor's note.",
    "I woke up with a fever, what now?",
  ],
  ["Report a stolen laptop to the help desk within an hour.", "A thief took my computer"],
  ["Salaries are transferred on the last working day of the month.", "When do wages arrive?"],
  ["Cars may be left in the garage under the building.", "Where can I park my vehicle?"],
  ["The canteen serves vegetarian lunches from noon.", "Is there meat-free food?"],
  [
    "When the alarm sounds, leave by the stairs and gather in the yard.",
    "What is the fire evacuation procedure?",
  ],
  ["New mothers and fathers may stay at home for six months.", "parental leave after having a baby"],
  ["Dogs are welcome in the office if they are quiet.", "Can I bring my pet?"],
  ["To quit, give eight weeks of notice in writing.", "How do I resign from my job?"],
  ["Forgotten passwords are reset on the account page.", "I cannot log in"],
  ["We pay for courses and conferences, up to 900 euros.", "Is there a training budget?"],
  ["Hotels and train tickets are reimbursed against receipts.", "claiming travel expenses"],
  ["Staff have free use of the gym and the swimming pool.", "Where can I exercise?"],
  ["The company adds five percent to your pension.", "saving for retirement"],
  ["Guests must sign in at reception and wear a badge.", "What is the rule for visitors?"],
];
// A model sees little difference between these, and the words decide.
const CODES = ["4012", "4021", "4102", "2041"].map((code) => [
  `Error E-${code} is shown by the printer on floor ${code.at(-1)}.`,
  `What does E-${code} mean?`,
]);

test("all-MiniLM-L6-v2 finds by meaning what words cannot, and words still find codes", {
  timeout: STARTUP_MS + 120_000,
}, async () => {
  const server = await startLlamaServer("embedding");
  onTestFinished(() => server.stop());
  const { embed } = openaiCompatible() as Required<Provider>;
  const model: Embeddings = {
    model: server.model,
    embed: (texts) =>
      embed({ model: server.model, baseUrl: server.baseUrl, texts }, { signal: AbortSignal.timeout(60_000) }),
  };
  const pairs = [...PARAPHRASES, ...CODES] as [string, string][];
  const dir = folderOf(Object.fromEntries(pairs.map(([text], at) => [`${at}.txt`, text])));

  async function found(
    collection: Collection,
  ): Promise<{ first: number; inFour: number; codesFirst: number }> {
    await collection.ingest();
    const ranks: number[] = [];
    for (const [at, [, question]] of pairs.entries())
      ranks.push((await sourcesFor(collection, question, 4)).indexOf(`${at}.txt`));
    const codes = ranks.splice(PARAPHRASES.length);
    const firsts = (some: number[]): number => some.filter((rank) => rank === 0).length;
    return {
      first: firsts(ranks),
      inFour: ranks.filter((rank) => rank >= 0).length,
      codesFirst: firsts(codes),
    };
  }

  const words = await found(await open(dir, { collection: "words" }));
  const both = await found(await open(dir, { collection: "both" }, model));
  console.info({ words, both });
  expect(words.inFour).toBeLessThanOrEqual(8);
  expect(both.inFour).toBeGreaterThanOrEqual(15);
  expect(both.first).toBeGreaterThanOrEqual(13);
  expect(both.codesFirst).toBe(CODES.length);
});
