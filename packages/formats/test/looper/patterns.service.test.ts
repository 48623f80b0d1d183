import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { diagnose, play } from "./support.ts";

// Needs python3, 3.11 or later. It makes random patterns and texts, and says where `re` finds each.
const ORACLE = String.raw`
import json, random, re, warnings
warnings.simplefilter("ignore")
random.seed(1)
parts = r"""a b A é ß ı σ . \w \W \d \s \b ^ $ \A \Z ( ) ( ) (?: (?= (?! (?<= (?<! (?> (?P<n> (?P=n) \1 (?(1) | * + ? *? *+
  {2} {,2} { [ab] [^a] [a-z] [\d-] [ ] \n (?s) (?x) (?a) (?-i: (?#c) \x41 \- \e (a|b) (a*) (?=a) (?<!b)""".split()
texts = ["".join(random.choices("aaabbAB éÉßiİıΣς1٣\n\r_-😀", k=random.randint(1, 9))) for _ in range(6)]
good, bad = [], []
while len(good) < 150:
    source = "".join(random.choices(parts, k=random.randint(1, 5)))
    try:
        found = [re.search(source, text, re.I | re.M) for text in texts]
        good.append([source, [match and match.start() for match in found]])
    except re.error:
        bad.append(source)
print(json.dumps({"texts": texts, "good": good, "bad": bad}))
`;
const { texts, good, bad } = JSON.parse(execFileSync("python3", ["-c", ORACLE], { encoding: "utf8" }));

/** One gate for each pattern, side by side. */
const graphOf = (patterns) => ({
  nodes: [
    { id: "start", type: "input" },
    { id: "end", type: "output", join: "any" },
    ...patterns.map((matches, at) => ({
      id: `g${at}`,
      type: "gate",
      mode: "predicate",
      choices: ["hit", "miss"],
      on_exhausted: "miss",
      default: "miss",
      rules: [{ matches, choice: "hit" }],
    })),
  ],
  edges: patterns.flatMap((_, at) => [
    { from: "start", to: `g${at}` },
    ...["hit", "miss"].map((when) => ({ from: `g${at}`, to: "end", when })),
  ]),
});

test.each(texts.map((text, at) => [text, at]))("patterns match %j where Python's do", async (input, at) => {
  const { results } = (await play(graphOf(good.map(([source]) => source)), { input })).report;
  const offsetOf = ({ label, text }) => (label === "hit" ? Number(text.split(" ").at(-1)) : null);
  expect(good.map(([source], gate) => [source, offsetOf(results[`g${gate}`])])).toEqual(
    good.map(([source, offsets]) => [source, offsets[at]]),
  );
});

test("what Python refuses is refused", async () => {
  for (const source of bad)
    expect(await diagnose(graphOf([source])), source).toMatchObject([{ code: "invalid-pattern" }]);
});
