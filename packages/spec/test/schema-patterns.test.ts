import { compileSchema, loadPatterns } from "@graph/spec/plan";
import { describe, expect, test } from "vitest";

const problems = (schema, value) => compileSchema(schema)(value).problems.join(" ");

function seeded(seed: number) {
  let state = seed;
  return <T>(options: readonly T[]): T => {
    state = (state * 48_271) % 2_147_483_647;
    return options[state % options.length] as T;
  };
}

const ATOMS =
  String.raw`a b a b . \d \s \S \w \W [ab] [^a] [\S] [^\S] [^] [] [.] \p{L} 😀 \u{1F600} \x61 \.`.split(" ");
const PLACES = String.raw`^ $ \b (?:\1) (?:\2)`.split(" ");
const COUNTS = ["", "", "", "*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{1,}"];
const LETTERS = ["a", "a", "b", "b", "1", " ", ".", "\r", "\n", "\u00a0", "é", "😀"];

function randomPattern(pick: ReturnType<typeof seeded>, depth: number): string {
  const inner = () => randomPattern(pick, depth - 1);
  const simple = [() => pick(ATOMS) + pick(COUNTS), () => pick(ATOMS), () => pick(PLACES)];
  const nested = [
    () => `${pick(["(", "(?:"])}${inner()})${pick(COUNTS)}`,
    () => `(${inner()}|${inner()})${pick(COUNTS)}`,
    () => `${pick(["(?=", "(?!", "(?<=", "(?<!"])}${inner()})`,
  ];
  return Array.from({ length: pick([1, 2, 3]) }, () =>
    pick(depth > 0 ? [...simple, ...nested] : simple)(),
  ).join("");
}

/** V8 also tries between the halves of a surrogate pair, which the standard does not. */
function javaScriptFinds(pattern: string, text: string): boolean {
  return new RegExp(`^[^]*?(?:${pattern})`, "u").test(text);
}

describe.each(["before", "after"])("%s RE2 is loaded, a schema", (when) => {
  const ready = () => (when === "after" ? loadPatterns() : undefined);

  test("keeps its other rules beside a lookahead, and the lookahead too", async () => {
    await ready();
    const schema = {
      properties: {
        password: { pattern: "^(?=.*\\d)" },
        role: { not: { const: "admin" } },
        size: { oneOf: [{ minimum: 5 }, { maximum: 10 }] },
        name: { not: { pattern: "^(?!user_)" } },
      },
      patternProperties: { "^x(?!-)": { type: "number" } },
      if: { required: ["size"] },
      else: { required: ["role"] },
    };
    const fits = (value) => problems(schema, value) === "";
    expect(fits({ password: "a1", role: "guest", size: 1, name: "user_a", x1: 1, "x-": "a" })).toBe(true);
    const misses = [{ role: "admin" }, { size: 7 }, { password: "a" }, { name: "root" }, { x1: "a" }];
    expect(misses.filter((miss) => fits({ role: "guest", ...miss }))).toEqual([]);
    expect(fits({})).toBe(false);
  });

  test("reads random patterns as JavaScript does", async () => {
    await ready();
    const pick = seeded(Number(process.env.SEED ?? 1));
    const wrong = [];
    for (let round = 0; round < Number(process.env.RANDOM_GRAPHS ?? 500); round++) {
      const body = randomPattern(pick, 2);
      const pattern = /\\\d/.test(body) ? `${body}(a)?(b)?` : body;
      const conform = compileSchema({ pattern });
      for (let sample = 0; sample < 8; sample++) {
        const text = Array.from({ length: pick([0, 1, 2, 4, 6]) }, () => pick(LETTERS)).join("");
        if ((conform(text).problems.length === 0) !== javaScriptFinds(pattern, text))
          wrong.push([pattern, text]);
      }
    }
    expect(wrong.slice(0, 5)).toEqual([]);
  });

  test.each([
    ["^(?<q>['\"]).*\\k<q>$", "'a'", "'a\""],
    ["\\A(?!-)[\\w\\_]+\\-\\d\\Z", "a_-1", "a_-1Z"],
    ["^.{1,5000}$", "a".repeat(5000), "a".repeat(5001)],
  ])("checks %s", async (pattern, good, bad) => {
    await ready();
    expect(problems({ pattern }, good)).toBe("");
    expect(problems({ pattern }, bad)).toContain("does not match");
  });

  test("refuses a text that it cannot check, and no other", async () => {
    await ready();
    expect(problems({ not: { pattern: "^(?=(a+)+$)" } }, `${"a".repeat(100)}!`)).toContain("takes too long");
    const schema = { properties: { a: { pattern: "(?=a)\\h++" } } };
    expect(problems(schema, { a: "a" })).toContain("neither JavaScript's nor RE2's");
    expect(problems(schema, { b: "a" })).toBe("");
  });
});
