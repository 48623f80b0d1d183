import type { ExpectKeys, Place } from "@graph/spec/internal";
import type { Json, JsonObject } from "@graph/spec/json";
import type { ScriptedAnswer } from "@graph/spec/plan";
import type { Chunk } from "../../extensions/store.ts";
import type { MemoryWrite } from "../../extensions/writes.ts";
import type { Graph } from "../../load.ts";
import type { RuntimeOptions } from "../../runs/options.ts";
import type { GraphIndex } from "./graph-index.ts";

/** What a graph needs that its file does not hold. Tools, their sources, and providers for their embeddings are used only for what a case lists as `live`. */
export type TestOptions = Pick<
  RuntimeOptions,
  "handlers" | "providers" | "tools" | "toolSources" | "formats" | "searchPaths"
>;

/** The graph that a test file is about. */
export interface TestedGraph {
  file: string;
  graph: Graph;
  names: GraphIndex;
}

/** What a person does about one wait, or about a run that has failed. */
export interface Reply {
  /** Undefined if nobody answers. */
  value?: JsonObject;
  /** The case goes on until the timeout has passed. */
  timesOut?: boolean;
  delayMs?: number;
  set?: JsonObject;
}

/** What a case gives its run. */
export interface Given {
  input?: Json;
  /** The folder that the paths in the input's `media` fields start from. Without it, it has none. */
  inputDir?: string;
  /** The bytes of the media that `{ $file: path }` has named. */
  files?: readonly Chunk[];
  vars: JsonObject;
  mock: ReadonlyMap<string, Json>;
  tools: ReadonlyMap<string, readonly ScriptedAnswer[]>;
  answers: ReadonlyMap<string, readonly Reply[]>;
  pauses: ReadonlyMap<string, readonly Reply[]>;
  resumes: readonly Reply[];
  /** Command nodes by their general path, and tools by their alias. */
  live: { commands: ReadonlySet<string>; tools: ReadonlySet<string> };
  memory: readonly MemoryWrite[];
  thread?: JsonObject;
  model?: string;
  id: string;
  cancelAfterMs?: number;
  timeoutMs: number;
}

/** A case that has been checked against its graph. */
export interface TestCase {
  name: string;
  subject: TestedGraph;
  given: Given;
  expect: ExpectKeys;
  /** Why it is not run, which may be empty. */
  skip?: string;
  place: Place;
}
