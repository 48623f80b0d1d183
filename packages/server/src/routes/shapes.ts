import type { JsonSchema } from "@graph/spec/json";
import { about, anyObject, count, flag, listOf, open, text } from "../http/route.ts";

// The responses that several routes give, for the OpenAPI document.

const time = about({ type: "number" }, "Milliseconds since the epoch.");
export const textOrNull: JsonSchema = { type: ["string", "null"] };
export const STATUS: JsonSchema = { enum: ["running", "paused", "ok", "failed", "cancelled"] };
export const MODE: JsonSchema = { enum: ["real", "mock", "dry"] };
export const WAIT_FLAG = about(
  { ...flag, default: true },
  "False: answer 202 at once, and go on in the background.",
);

export const DIAGNOSTICS = listOf(
  open(
    { code: text, severity: text, message: text, file: text, line: count, column: count },
    "code",
    "message",
  ),
);
export const REFERENCES = about(
  { type: "object", additionalProperties: textOrNull },
  "The text of each file that the validator asked for, or null.",
);

const FILE_ROW = {
  path: text,
  id: about(text, "Its name as a model, and as a graph_id."),
  format: text,
  name: text,
  description: text,
  valid: flag,
  errors: count,
  warnings: count,
  nodes: count,
  revision: text,
  mockFile: textOrNull,
  updatedAt: time,
};
export const FILES = open({ files: listOf(open(FILE_ROW, ...Object.keys(FILE_ROW))) }, "files");
export const FILE = open(
  { ...FILE_ROW, text, diagnostics: DIAGNOSTICS, references: REFERENCES },
  ...Object.keys(FILE_ROW),
  "text",
);

const WAIT = {
  id: text,
  node: text,
  kind: { enum: ["human", "approval", "pause"] },
  prompt: text,
  choices: listOf(text),
  form: { type: ["object", "null"] },
  tool: text,
  args: {},
} satisfies Record<string, JsonSchema>;
export const WAITS = open(
  { waits: listOf(open({ ...WAIT, run: text, graph: text, path: text, since: time }, "id", "run")) },
  "waits",
);

const RUN_ROW = {
  id: text,
  graph: text,
  status: STATUS,
  mode: MODE,
  path: text,
  namespace: text,
  thread: text,
  forkOf: text,
  executor: text,
  createdAt: time,
  updatedAt: time,
  wakeAt: time,
};
export const RUNS = open(
  { runs: listOf(open(RUN_ROW, "id", "graph", "status")), next: textOrNull },
  "runs",
  "next",
);
export const RUN = open(
  {
    ...RUN_ROW,
    ok: flag,
    input: anyObject,
    vars: anyObject,
    output: {},
    answer: about(text, "The output as a chat shows it."),
    error: open({ code: text, message: text, node: text }, "code", "message"),
    results: anyObject,
    visits: anyObject,
    state: anyObject,
    usage: anyObject,
    waiting: listOf(open(WAIT, "id", "node")),
  },
  "id",
  "status",
  "ok",
  "output",
  "waiting",
);
