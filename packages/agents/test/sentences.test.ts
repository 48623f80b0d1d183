import { expect, test } from "vitest";
import { Sentences, sentencesOf } from "../src/speech/sentences.ts";

const CASES: [string, string[]][] = [
  [
    "Dr. Lee paid $3.50 on Jan. 5. Did J. K. Smith? Yes, e.g. Monday!",
    ["Dr. Lee paid $3.50 on Jan. 5.", "Did J. K. Smith?", "Yes, e.g. Monday!"],
  ],
  [
    'No. 5 is mine. No. It is 20 °C. "Go." He went... Why',
    ["No. 5 is mine.", "No.", "It is 20 °C.", '"Go."', "He went...", "Why"],
  ],
  ["# Title\n\n**One. Two.** Use _this_ snake_case. 😀", ["Title", "One.", "Two.", "Use this snake case."]],
  [
    "Run `a. B * c`. See [the docs. Now](https://a.example/x). Or https://www.example.com/a?B=2.",
    ["Run a. B * c.", "See the docs. Now.", "Or example.com."],
  ],
  ["Before:\n````js\nlet a = 1. B\n```\nStill code.\n````\nAfter.", ["Before:", "After."]],
  [
    "1. First. More\n- [x] done\n> Quoted\n---\n| a | b |\n|---|---|\n| 1 | 2 |",
    ["1. First.", "More", "done", "Quoted", "a, b", "1, 2"],
  ],
  ["2*3*4 is 24, and 2 * 3 is less than -7 + 20.", ["2 × 3 × 4 is 24, and 2 * 3 is less than -7 + 20."]],
  ["你好。今天天气很好！好的", ["你好。", "今天天气很好！", "好的"]],
];

test.each(CASES)("%j is spoken", (text, expected) => {
  expect(sentencesOf(text)).toEqual(expected);
});

test("a sentence is given as soon as the next begins, and text without an end is cut at a comma", () => {
  const sentences = new Sentences();
  expect(["It is 3.", "5 m.", " ", "T"].map((piece) => sentences.add(piece))).toEqual([
    [],
    [],
    [],
    ["It is 3.5 m."],
  ]);
  const text = "and then some more, ".repeat(100).trim();
  const parts = sentencesOf(text);
  expect(parts.join(" ")).toBe(text);
  expect(parts.every((part) => part.length <= 400 && part.endsWith(","))).toBe(true);
});

test("the sentences do not depend on how the text is divided", () => {
  const bits = [
    "Dr.",
    ". ",
    " ",
    "A",
    "b",
    "1",
    "`",
    "```",
    "\n",
    "*",
    "[",
    "]",
    "(x)",
    "?",
    "。",
    '"',
    "😀",
    "|",
    "-",
    "long ".repeat(30),
  ];
  let seed = 1;
  const below = (limit: number) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  for (let round = 0; round < 200; round++) {
    const text = Array.from({ length: 25 }, () => bits[below(bits.length)]).join("");
    const sentences = new Sentences();
    const pieces = text.match(new RegExp(`[^]{1,${1 + below(9)}}`, "g")) ?? [];
    expect([...pieces.flatMap((piece) => sentences.add(piece)), ...sentences.end()], text).toEqual(
      sentencesOf(text),
    );
  }
});
