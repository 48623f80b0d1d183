import { dirname } from "node:path";
import { didYouMean } from "@graph/spec/errors";
import { type GivenKeys, milliseconds, type Place, placedWords } from "@graph/spec/internal";
import { isObject, type Json, type JsonObject } from "@graph/spec/json";
import { checkVars, readAnswer, type ScriptedAnswer } from "@graph/spec/plan";
import type { Given } from "./case.ts";
import { readAnswers, readContinue, readPauses } from "./check-replies.ts";
import { AT_KEY, entriesAt, isKnown, isTool, nodeAt, readEach, reportRefusal } from "./checks.ts";
import { readFiles } from "./given-media.ts";
import { type GraphIndex, isUserCode } from "./graph-index.ts";

/** Gives the value of a file that is named at `place`, or reports why not. */
export type OpenFile = (path: string, place: Place) => Promise<{ value: Json; place: Place } | undefined>;

export const NOTHING_GIVEN: Given = {
  vars: {},
  mock: new Map(),
  tools: new Map(),
  answers: new Map(),
  pauses: new Map(),
  resumes: [],
  live: { commands: new Set(), tools: new Set() },
  memory: [],
  id: "test",
  timeoutMs: 30_000,
};

/** Checks a case's keys, or the file's `defaults`, and lays them over `base`. */
export async function readGiven(
  withPaths: GivenKeys,
  place: Place,
  base: Given,
  names: GraphIndex,
  open: OpenFile,
): Promise<Given> {
  const { root, graphs, plan } = names.program;
  const files = [...(base.files ?? [])];
  const keys = await readFiles(withPaths, place, files);
  const openWithFiles: OpenFile = async (path, at) => {
    const script = await open(path, at);
    return script && { ...script, value: await readFiles(script.value, script.place, files) };
  };
  const written = keys.input as Json | undefined;
  const input =
    isObject(written) && isObject(base.input) ? { ...base.input, ...written } : (written ?? base.input);
  for (const [name, value, at] of entriesAt(keys.vars, place.at("vars")))
    reportRefusal(at, () => checkVars(graphs, { [name]: value }, names.format), AT_KEY);
  const threadFields = plan.state.filter(({ scope }) => scope === "thread").map(({ name }) => name);
  for (const [name, value, at] of entriesAt(keys.thread, place.at("thread"))) {
    const field =
      isKnown('state field with "scope: thread" named', name, threadFields, at) && root.fields.get(name);
    if (field) reportRefusal(at, () => field.check(value));
  }

  const replies = (key: "answers" | "pauses", read: typeof readAnswers): Given["answers"] => {
    const entries = entriesAt(keys[key], place.at(key)).map(([path, answers, at]) => {
      const node = nodeAt(path, at, names);
      return [path, node ? read(node, answers, at, names) : []] as const;
    });
    return overlay(base[key], new Map(entries), (path) => names.matchingPaths(path));
  };
  const memory = entriesAt(keys.memory, place.at("memory")).flatMap(([name, value, at]) => {
    const slot = isKnown("memory key", name, [...names.memory.keys()], at) && names.memory.get(name);
    return slot ? { ...slot, value, append: false } : [];
  });
  return {
    input,
    inputDir: dirname(place.file),
    files,
    vars: { ...base.vars, ...(keys.vars as JsonObject) },
    mock: await readMock(keys.mock, place.at("mock"), base.mock, names, openWithFiles),
    tools: overlay(base.tools, readTools(keys.tools, place.at("tools"), names), (key) =>
      toolKeys(key, names),
    ),
    answers: replies("answers", readAnswers),
    pauses: replies("pauses", readPauses),
    resumes:
      keys.resumes?.map((answer, at) => readContinue(answer as Json, place.at("resumes", at), names)) ??
      base.resumes,
    live: keys.live === undefined ? base.live : readLive(keys.live, place.at("live"), names),
    memory: [...base.memory, ...memory],
    thread: keys.thread ? { ...base.thread, ...(keys.thread as JsonObject) } : base.thread,
    model: keys.model ?? base.model,
    id: String(keys.id ?? base.id),
    cancelAfterMs: milliseconds(keys.cancel_after) ?? base.cancelAfterMs,
    timeoutMs: milliseconds(keys.timeout) ?? base.timeoutMs,
  };
}

/**
 * Lays later entries over earlier ones. A later `map/each` also removes an earlier `map/2`, which would otherwise
 * win as the more specific.
 */
function overlay<T>(
  earlier: ReadonlyMap<string, T>,
  later: ReadonlyMap<string, T>,
  matchingPaths: (key: string) => string[],
): Map<string, T> {
  const kept = [...earlier].filter(([key]) => !matchingPaths(key).some((spelling) => later.has(spelling)));
  return new Map([...kept, ...later]);
}

function readScripted(answers: Json, place: Place): ScriptedAnswer[] {
  return readEach(answers, place, (answer, at) => reportRefusal(at, () => readAnswer(answer, "this answer")));
}

async function readMock(
  written: GivenKeys["mock"],
  place: Place,
  base: Given["mock"],
  names: GraphIndex,
  open: OpenFile,
): Promise<Given["mock"]> {
  let mock = base;
  for (const [position, layer] of [written ?? []].flat().entries()) {
    const at = Array.isArray(written) ? place.at(position) : place;
    const script = typeof layer === "string" ? await open(layer, at) : { value: layer, place: at };
    if (!script) continue;
    if (!isObject(script.value)) {
      script.place.error("invalid-mock", "A mock script maps each node to a list of answers.");
      continue;
    }
    const entries = entriesAt(script.value, script.place).filter(([path, answers, entry]) => {
      readScripted(answers, entry);
      if (names.node(path) || names.isMockAlias(path, answers)) return true;
      const hint = names.aliasOf(path)
        ? `"${path}" is a tool. Give its results under "tools".`
        : names.noNode(path);
      // A script in a file may serve several graphs.
      entry[typeof layer === "string" ? "warning" : "error"]("unknown-node", hint, AT_KEY);
      return false;
    });
    mock = overlay(mock, new Map(entries.map(([path, answers]) => [path, answers])), (path) =>
      names.matchingPaths(path),
    );
  }
  return mock;
}

/** A key of `tools` is `tool` or `node/tool`. */
export function splitToolKey(key: string): { node: string | undefined; tool: string } {
  const slash = key.lastIndexOf("/");
  return { node: slash < 0 ? undefined : key.slice(0, slash), tool: key.slice(slash + 1) };
}

/** The keys that cover this one, the most specific first. */
export function toolKeys(key: string, names: GraphIndex): string[] {
  const { node, tool } = splitToolKey(key);
  return [...(node === undefined ? [] : names.matchingPaths(node)).map((path) => `${path}/${tool}`), tool];
}

function readTools(written: GivenKeys["tools"], place: Place, names: GraphIndex): Given["tools"] {
  return new Map(
    entriesAt(written, place).map(([key, results, at]) => {
      const { node, tool } = splitToolKey(key);
      if (node === undefined || nodeAt(node, at, names)) isTool(tool, at, names);
      return [key, readScripted(results, at)];
    }),
  );
}

function readLive(written: GivenKeys["live"], place: Place, names: GraphIndex): Given["live"] {
  const { commands } = names;
  const known = [...commands, ...names.tools.keys()];
  if (typeof written === "boolean")
    return written ? { commands: new Set(commands), tools: new Set(names.tools.keys()) } : NOTHING_GIVEN.live;
  const listed = placedWords(written, place);
  for (const [name, at] of listed.filter(([name]) => !known.includes(name))) {
    const hint = isUserCode(names.node(name)) ? " Code runs unless it is mocked." : didYouMean(name, known);
    at.error("unknown-name", `"${name}" is not a command node or the alias of a tool in this graph.${hint}`);
  }
  const all = listed.map(([name]) => name);
  return {
    commands: new Set(all.filter((name) => commands.includes(name))),
    tools: new Set(all.filter((name) => names.tools.has(name))),
  };
}
