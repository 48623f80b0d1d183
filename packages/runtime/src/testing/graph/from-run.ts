import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { formatDiagnostic } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { getOwn, type Json, type JsonObject, mapValues } from "@graph/spec/json";
import { stringify } from "yaml";
import type { JournalEvent } from "../../events.ts";
import type { Store } from "../../extensions/store.ts";
import { nodePlatform } from "../../platform/node-platform.ts";
import { type RunResult, resultOf } from "../../result.ts";
import { Engine } from "../../runs/engine.ts";
import { readRun } from "../../runs/reading.ts";
import { replay, startOf } from "../../scheduler/replay.ts";
import type { Setting } from "../../scheduler/run.ts";
import { State } from "../../scheduler/state.ts";
import { hideEvent } from "../../secrets/events.ts";
import type { TestOptions } from "./case.ts";
import { graphFileOf } from "./find.ts";
import { GraphIndex, isUserCode } from "./graph-index.ts";
import { formatFailure } from "./judge.ts";
import { exactly } from "./matchers.ts";
import { observe } from "./observed.ts";
import { Recording } from "./recording.ts";
import { runCase } from "./run-case.ts";
import { TestFiles } from "./test-files.ts";

export interface FromRunOptions extends TestOptions {
  /** The graph's file. Default: the one that the run was started from. */
  graph?: string;
  /** Where the test will be saved. Default: a free name beside the graph, or in the working folder if the graph is not within it. */
  file?: string;
}

export interface RecordedTest {
  file: string;
  text: string;
  /** Why it does not pass. Empty if it does. */
  problems: string[];
}

type Keys = Record<string, Json | undefined>;

export async function testFromRun(store: Store, id: string, options: FromRunOptions): Promise<RecordedTest> {
  const { stored, program, environment, ...read } = await readRun(new Engine(nodePlatform, { store }), id);
  // A test is a file that people share.
  const journal = read.journal.map((event) => hideEvent(event, environment));
  const setting = { ...read.setting, carried: environment.hide(read.setting.carried) };
  const start = startOf(id, journal);
  if (stored.status === "running")
    throw new GraphError(
      "run-busy",
      `Run "${id}" is running, or its process was killed. Wait for it, resume it or cancel it.`,
    );
  const named = options.graph ?? start.file;
  if (named === undefined)
    throw new GraphError(
      "missing-file",
      `Run "${id}" was not started from a file. Say which graph file to test.`,
    );
  const graph = await nodePlatform.findGraph(named, options.searchPaths ?? []);
  const file = options.file ?? (await freeFile(graph, id));
  const reference = await referenceTo(graph, file, options.searchPaths ?? []);

  const names = new GraphIndex(program, options.formats);
  const recording = new Recording(journal, names);
  const expect = expectations(resultOf({ run: replay(setting, journal), environment }), journal, names);
  const memory = [...names.memory].map(([name, slot]) => {
    const recalled = getOwn(start.memory, slot.graph);
    return [name, getOwn(names.format?.memory ? (recalled?.state as JsonObject) : recalled, slot.key)];
  });
  const given: Keys = {
    name: `run ${id}`,
    id: JSON.stringify(expect).includes(id) ? id : undefined,
    input: start.input,
    vars: start.vars,
    model: start.model,
    memory: withoutBlanks(Object.fromEntries(memory), (value) => value === undefined),
    thread: threadOf({ ...setting, carried: start.carried ?? setting.carried }),
  };

  const attempt = async (isTimed: boolean): Promise<RecordedTest> => {
    const cases = [withoutBlanks({ ...given, ...recording.keys(isTimed), expect })];
    const keys = { test: 1, graph: reference, cases };
    const text = stringify(keys, { lineWidth: 0, aliasDuplicateObjects: false });
    const testFiles = new TestFiles(options);
    const [test] = await testFiles.cases(file, text);
    const failures = test ? (await runCase(test, nodePlatform, options)).failures : [];
    return {
      file,
      text,
      problems: [...testFiles.diagnostics.map(formatDiagnostic), ...failures.map(formatFailure)],
    };
  };
  // Delays make a test harder to read, so it has them only if it needs them.
  const plain = await attempt(false);
  const timed = plain.problems.length > 0 ? await attempt(true) : plain;
  return timed.problems.length < plain.problems.length ? timed : plain;
}

const isBlank = (value: Json | undefined): boolean =>
  value === undefined || (typeof value === "object" && value !== null && Object.keys(value).length === 0);

function withoutBlanks(keys: Keys, isLeftOut = isBlank): JsonObject {
  return Object.fromEntries(Object.entries(keys).filter(([, value]) => !isLeftOut(value))) as JsonObject;
}

function expectations(result: RunResult, journal: readonly JournalEvent[], names: GraphIndex): JsonObject {
  const { status, error, waiting, receiving = [], state } = result;
  const outsideTools = journal.filter((event) => !("node" in event && names.callerOf(event.node)));
  // Code is scripted whole, so what it asked for is not asked again.
  const outsideCode = outsideTools.filter(
    (event) => !("call" in event) || !isUserCode(names.node(event.node)),
  );
  const { path, prompts, systems, request } = observe(outsideCode, names);
  const asking = new Set(
    outsideTools.flatMap((event) => (event.event === "prompt" ? names.generalPath(event.node) : [])),
  );
  const visited = new Set(journal.flatMap((event) => (event.event === "start" ? event.node : [])));
  const { code, message } = error ?? {};
  const node = error?.node && (names.callerOf(error.node) ?? error.node);
  return {
    status,
    ...(status === "ok" && { output: exactly(result.output) }),
    ...withoutBlanks({
      error:
        status === "failed"
          ? withoutBlanks({ code, node, message: code === "budget-exceeded" ? undefined : message })
          : undefined,
      waiting: [...waiting, ...receiving].map((wait) => wait.node),
      path,
      state: mapValues(state, exactly),
      prompts: Object.fromEntries([...prompts].filter(([key]) => visited.has(key))),
      systems: Object.fromEntries([...systems].filter(([key]) => visited.has(key))),
      requests: Object.fromEntries(Array.from(asking, (key) => [key, exactly(request(key) ?? null)])),
    }),
  };
}

/** What the `scope: thread` fields held when the run began. */
function threadOf({ graph, reducers, carried }: Setting): JsonObject {
  const state = new State(graph.fields, reducers);
  state.carryOver(carried);
  const fields = graph.plan.state.filter(
    ({ name, scope }) => scope === "thread" && carried.some((entry) => getOwn(entry, name)),
  );
  return Object.fromEntries(fields.map(({ name }) => [name, state.read(name)]));
}

const nameOf = (graph: string): string => basename(graph).replace(/(\.graph)?\.(ya?ml|json)$/, "");

function isInProject(graph: string): boolean {
  const inside = relative(".", graph);
  return !isAbsolute(inside) && !inside.split(sep).some((step) => step === ".." || step === "node_modules");
}

/** A graph from elsewhere goes by its name if that finds it, since its path differs from machine to machine. */
async function referenceTo(graph: string, file: string, searchPaths: readonly string[]): Promise<string> {
  const name = nameOf(graph);
  const found = isInProject(graph) ? undefined : await graphFileOf(file, name, searchPaths);
  if (found !== undefined && resolve(found) === resolve(graph)) return name;
  return relative(dirname(file), graph).replaceAll(sep, "/");
}

async function freeFile(graph: string, id: string): Promise<string> {
  const stem = join(isInProject(graph) ? dirname(graph) : ".", nameOf(graph));
  if ((await nodePlatform.readText(`${stem}.test.yaml`)) === undefined) return `${stem}.test.yaml`;
  return `${stem}.${id.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, 40)}.test.yaml`;
}
