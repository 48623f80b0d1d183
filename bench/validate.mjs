// Time to validate and bound graphs of 1,000 and 10,000 nodes. After a build: node bench/validate.mjs
import { bounds, check } from "@graph/spec";

const ROUNDS = 5;
const agent = (id, reads, next, rest = "") =>
  `${id}: { type: agent, prompt: "Improve {{ ${reads} }}", next: ${next}${rest} }`;
const WRITES = ', set: { last: "{{ result }}" }';
const blocks = (nodes, size, block) => [
  ...Array.from({ length: nodes / size }, (_, at) => block(at, `n${at + 1}`)).flat(),
  `n${nodes / size}: { type: output }`,
];

const SHAPES = {
  chain: (nodes) => blocks(nodes, 1, (at, next) => agent(`n${at}`, "state.last", next, WRITES)),
  "forks and joins": (nodes) =>
    blocks(nodes, 4, (at, next) => [
      agent(`n${at}`, "previous", `[a${at}, b${at}]`),
      agent(`a${at}`, `results.n${at}`, `j${at}`, WRITES),
      agent(`b${at}`, `results.n${at}`, `j${at}`),
      agent(`j${at}`, `results.b${at} + state.last`, next, ", join: all"),
    ]),
  "loops with choices": (nodes) =>
    blocks(nodes, 4, (at, next) => [
      `n${at}: { type: gate, prompt: "Which? {{ previous }}", next: { short: a${at}, long: b${at} } }`,
      agent(`a${at}`, "state.last", `g${at}`, WRITES),
      agent(`b${at}`, "state.last", `g${at}`, WRITES),
      `g${at}: { type: gate, prompt: "Good? {{ previous }}", on_exhausted: ok, next: { again: n${at}, ok: ${next} } }`,
    ]),
  "one wide fork": (nodes) => [
    agent("n0", "previous", `[${Array.from({ length: nodes }, (_, at) => `a${at}`).join(", ")}]`, WRITES),
    ...Array.from({ length: nodes }, (_, at) => agent(`a${at}`, "state.last + results.n0", "end")),
    "end: { type: output, join: all }",
  ],
};

async function milliseconds(lines) {
  const top =
    "graph: 1\nstate: { last: string }\ndefaults: { model: openai/gpt-4o-mini, max_input_chars: 900 }";
  const text = `${top}\nnodes:\n  ${lines.join("\n  ")}\n`;
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const started = performance.now();
    const { plan, diagnostics } = await check(text);
    if (diagnostics.length > 0 || bounds(plan).cost === null) throw new Error(JSON.stringify(diagnostics[0]));
    times.push(performance.now() - started);
  }
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

console.log("| Graph | 1,000 nodes | 10,000 nodes | Growth |\n|---|---|---|---|");
for (const [name, shape] of Object.entries(SHAPES)) {
  const [small, large] = [await milliseconds(shape(1000)), await milliseconds(shape(10_000))];
  console.log(
    `| ${name} | ${small.toFixed(0)} ms | ${large.toFixed(0)} ms | ${(large / small).toFixed(1)}× |`,
  );
}
