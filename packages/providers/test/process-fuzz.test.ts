import { Readable } from "node:stream";
import { GraphError } from "@graph/runtime";
import { linesIn } from "@graph/runtime/internal";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readLines } from "../src/process/reader.ts";

const RUNS = { seed: 1, numRuns: Number(process.env.RANDOM_GRAPHS ?? 100) };

test("any lines of a provider give chunks of the right shape, or an error of ours", async () => {
  const keys = "id name arguments embedding input_tokens cached_tokens output_tokens toString".split(" ");
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.nat(),
    fc.array(fc.nat()),
    fc.constant({ toString: 1 }),
  );
  const fields = fc.dictionary(fc.constantFrom(...keys), value, { minKeys: 3 });
  const rest = fc.oneof(fc.string({ unit: "binary" }), fc.json(), fields.map(JSON.stringify));
  const line = fc.tuple(fc.constantFrom(..."TRJCCUUEEXDI? "), fc.constantFrom(":", ":", " : ", ""), rest);
  const [text, number] = [expect.any(String), expect.any(Number)];
  const shapes = {
    text: { text },
    reasoning: { text },
    tool_call: { id: text, name: text },
    usage: { usage: { inputTokens: number, cachedTokens: number, outputTokens: number } },
    embedding: { vector: expect.any(Array) },
  };
  await fc.assert(
    fc.asyncProperty(fc.array(line, { maxLength: 3 }), async (lines) => {
      const printed = ReadableStream.from(lines.map((parts) => parts.join("")));
      try {
        for await (const said of readLines("p", printed, String))
          expect(said).toMatchObject(shapes[said.type]);
      } catch (error) {
        if (!GraphError.is(error)) throw error;
      }
    }),
    RUNS,
  );
});

test("any bytes give the same lines, however they are cut up", () => {
  const odd = fc.constantFrom(10, 13, 0, 0xe2, 0x80, 0xa8, 0xff, 97);
  return fc.assert(
    fc.asyncProperty(fc.array(fc.array(odd, { minLength: 1 })), async (chunks) => {
      const lines = [];
      for await (const line of linesIn(Readable.from(chunks.map((each) => Buffer.from(each)))))
        lines.push(line);
      const whole = Buffer.from(chunks.flat()).toString().split(/\r?\n/);
      expect(lines).toEqual(whole.at(-1) === "" ? whole.slice(0, -1) : whole);
    }),
    RUNS,
  );
});
