import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { createRuntime } from "@graph/runtime";
import { convert, formatDiagnostic } from "@graph/spec";

/** Numbers from a seed of any text. */
export function dice(seed) {
  let state = 2166136261;
  for (const letter of String(seed)) state = Math.imul(state ^ letter.codePointAt(0), 16777619);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return ((mixed ^ Math.imul(mixed ^ (mixed >>> 7), mixed | 61)) >>> 0) / 2 ** 32;
  };
  return {
    chance: (share) => next() < share,
    upTo: (count) => Math.floor(next() * count),
    pick: (items) => items[Math.floor(next() * items.length)],
  };
}

const isUnready = ({ code, node }, path) =>
  ["missing-input", "budget-exceeded"].includes(code) && (node ?? path) === path;
const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined);

export function save(files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

/** Converts into another folder. Gives `refused` if that is refused, and `errors` if the result is invalid. */
export async function converted(file, formats) {
  const target = join(dirname(file), "out", "new.graph.yaml");
  try {
    const { yaml, files, lost, diagnostics } = await convert(read(file), { file, read, formats, target });
    save({ [target]: yaml, ...files });
    const errors = diagnostics.filter(({ severity }) => severity === "error");
    return { target, yaml, lost, errors };
  } catch (error) {
    if (error.diagnostics?.[0].code !== "unsafe-conversion") throw error;
    return { refused: error.diagnostics.map(formatDiagnostic) };
  }
}

/**
 * Runs a file, resuming each pause, and notes what it does. `reply({ node, visit, call, request })` scripts the model:
 * it gives `{ text }`, `{ tool }` or `{ error }`, with `cut` for a text that is cut off, and `odd` to name what is unusual.
 */
export async function observe(file, { formats, input, vars, reply, nameOf = (path) => path }) {
  const seen = { visits: {}, requests: {}, effects: [], oddities: [] };
  const [callers, calls] = [[], new Map()];
  async function* stream(request) {
    const node = callers.shift();
    const visit = seen.visits[node];
    const call = calls.get(`${node} ${visit}`) ?? 0;
    calls.set(`${node} ${visit}`, call + 1);
    seen.requests[node] = [...(seen.requests[node] ?? []), JSON.parse(JSON.stringify(request))];
    const { text, tool, error, cut, odd } = reply({ node, visit, call, request });
    if (odd) seen.oddities.push({ node, odd });
    if (error) throw new Error(error);
    const callsTool = tool && request.tools.length > 0;
    yield callsTool ? { type: "tool_call", id: `c${call}`, ...tool } : { type: "text", text: text ?? "done" };
    yield {
      type: "finish",
      reason: callsTool ? "tool_calls" : cut ? "length" : "stop",
      usage: { inputTokens: 1, outputTokens: 1 },
    };
  }
  const [tasks, unready] = [new Set(), new Set()];
  function onEvent({ event, node: path, task, reason, error }) {
    const node = path && nameOf(path);
    if (event === "model_call") callers.push(node);
    // A retry starts the same visit again. A node that is pruned, or lacks its input or budget, starts only to say so.
    if (event === "start" && node && !tasks.has(task)) seen.visits[node] = (seen.visits[node] ?? 0) + 1;
    if (event === "start") tasks.add(task);
    const didNothing =
      (event === "skipped" && reason) ||
      (event === "failure" && isUnready(error, path) && !unready.has(task) && unready.add(task));
    if (didNothing && node && --seen.visits[node] === 0) delete seen.visits[node];
  }
  globalThis.noteEffect = (...effect) => void seen.effects.push(JSON.stringify(effect));
  const write = {
    name: "write",
    description: "Writes a file.",
    input: { type: "object" },
    run: (args) => noteEffect("write", args) ?? "written",
  };
  const providers = ["anthropic", "openai", "test"].map((name) => ({ apiVersion: 1, name, stream }));
  const runtime = createRuntime({ formats, providers, tools: [write] });
  let result = await runtime.run(file, input, { vars, onEvent });
  while (result.status === "paused") {
    noteEffect("pause after", seen.effects.length);
    result = await runtime.resume(result.id, { onEvent });
  }
  return { ...seen, status: result.status, output: result.output, error: result.error };
}

/** The effects of the conversion that the original has not, or has less often. */
export function extraEffects(original, conversion) {
  const left = [...original.effects];
  return conversion.effects.filter(
    (effect) => !left.includes(effect) || !left.splice(left.indexOf(effect), 1),
  );
}

/** The entries of "Not kept", each with the nodes that it names. */
export const entriesOf = (lost) =>
  lost.map((entry) => {
    const [, names = "", sentence] = /^(?:((?:"[^"]+"(?:, )?)+): )?(.*)$/s.exec(entry);
    return { nodes: JSON.parse(`[${names}]`), sentence };
  });

/**
 * What is left to compare of two runs once the listed differences are allowed for. Undefined if one of them came about
 * that can change all that follows. Each of `meanings` says what the sentences that match it allow, at their nodes:
 * `odd`, anything after such a reply; `when(node, original, conversion)`, anything; `hide(request)`, a part of requests;
 * `isSpacing`, other white space in all text.
 */
export function comparable(original, conversion, lost, meanings) {
  const runs = [original, conversion].map(({ status, output, visits, requests, effects }) =>
    structuredClone({ status, output, visits, requests, effects: effects.toSorted() }),
  );
  // The hint for a prompt cache follows from a plan's shape, and changes no answer.
  for (const { requests } of runs) for (const request of Object.values(requests).flat()) delete request.cache;
  let ignoresSpacing = false;
  const oddities = [...original.oddities, ...conversion.oddities];
  for (const { nodes, sentence } of entriesOf(lost)) {
    const meaning = meanings.find(({ says }) => says.test(sentence));
    if (!meaning) continue;
    const { odd, when, hide, isSpacing } = meaning;
    for (const node of nodes.length > 0 ? nodes : [undefined]) {
      if (oddities.some((each) => isDeepStrictEqual(each, { node, odd }))) return undefined;
      if (when?.(node, original, conversion)) return undefined;
      ignoresSpacing ||= isSpacing && hasRun(node, original, conversion);
      if (hide) for (const { requests } of runs) requests[node]?.forEach(hide);
    }
  }
  const unspaced = (_, value) => (typeof value === "string" ? value.replace(/\s|\\+n/g, "") : value);
  return ignoresSpacing ? JSON.parse(JSON.stringify(runs, unspaced)) : runs;
}

export const hasRun = (node, ...runs) => runs.some(({ visits }) => visits[node] > 0);
