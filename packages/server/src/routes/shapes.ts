import type { RecordEvent } from "@graph/formats/loop-designer";
import type { Media, RunResult, RunStatus, RunSummary, ThreadMessage, Wait } from "@graph/runtime";
import type { Bounds, Diagnostic, Plan } from "@graph/spec";
import {
  about,
  anyObject,
  anyValue,
  count,
  type Fields,
  flag,
  keysOf,
  listOf,
  mapOf,
  number,
  objectOf,
  oneOf,
  open,
  orNull,
  type Schema,
  text,
} from "../http/schema.ts";

// What the routes give. The OpenAPI document, the handlers' types and Studio's come from these.

const time = about(number, "Milliseconds since the epoch.");
export const STATUS: Schema<RunStatus> = oneOf("running", "paused", "ok", "failed", "cancelled");
export const MODE = oneOf("real", "mock", "dry");
export const WAIT_FLAG = about(
  { ...flag, default: true },
  "False: answer 202 at once, and go on in the background.",
);

const MEDIA_FIELDS = { id: text, mediaType: text, name: text, size: about(count, "In bytes.") };
export const MEDIA: Schema<Media> = open(MEDIA_FIELDS, ...keysOf(MEDIA_FIELDS));

const LOCATION = { file: text, line: count, column: count, sourceLine: text, length: count };
const DIAGNOSTICS: Schema<Diagnostic[]> = listOf(
  open(
    { code: text, severity: oneOf("error", "warning"), message: text, ...LOCATION },
    "code",
    "severity",
    "message",
    ...keysOf(LOCATION),
  ),
);
const REFERENCES = about(mapOf(orNull(text)), "The text of each file that the validator asked for, or null.");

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
  mockFile: about(orNull(text), "The script beside it, which a mock run takes unless it is given one."),
  updatedAt: time,
};
const WHOLE_FILE = { ...FILE_ROW, text, diagnostics: DIAGNOSTICS, references: REFERENCES };
const LISTED = {
  ...FILE_ROW,
  usedBy: about(listOf(text), "The graphs that read it, directly or through others."),
};
const UNREADABLE = about(text, "Why its text cannot be read, such as that it is not UTF-8.");
const UNCHECKED = about(
  flag,
  "It is or includes a graph in TypeScript, which a listing does not run. It counts as valid until it is read, checked or run.",
);
export const FILES = open(
  { files: listOf(open({ ...LISTED, unreadable: UNREADABLE, unchecked: UNCHECKED }, ...keysOf(LISTED))) },
  "files",
);
export const FILE = open({ ...WHOLE_FILE, unreadable: UNREADABLE }, ...keysOf(WHOLE_FILE));

const CHECK = {
  valid: flag,
  format: text,
  diagnostics: DIAGNOSTICS,
  bounds: orNull(objectOf<Bounds>()),
  plan: orNull(objectOf<Plan>()),
  references: REFERENCES,
  mockFile: orNull(text),
  refused: about(listOf(text), "What it adds that needs --allow-code."),
  refusedAt: about(
    listOf(listOf(text)),
    "For each of `refused`, the keys that lead to it in the file, or none.",
  ),
  readers: about(
    listOf(open({ path: text, error: orNull(text) }, "path", "error")),
    "With `text`: the graphs that include the file, each with the error that this text would give it.",
  ),
};
export const CHECKED = open(CHECK, ...keysOf(CHECK));

const EVERY_WAIT = {
  id: text,
  node: text,
  kind: oneOf("human", "approval", "pause"),
  prompt: text,
  choices: listOf(text) as Schema<readonly string[]>,
  form: orNull(objectOf<NonNullable<Wait["form"]>>()),
};
const WAIT = {
  ...EVERY_WAIT,
  needs: about(objectOf<NonNullable<Wait["needs"]>>(), "By choice, the required fields that it needs."),
  tool: text,
  args: anyValue,
  isForStaff: about(flag, "The caller is a tenant who may not answer it, and is not shown what it asks."),
};
const ASKED = {
  ...WAIT,
  since: time,
  inserted: about(
    listOf(listOf(count)),
    "The start and end of each value in the prompt, in UTF-16 code units.",
  ),
  deadline: time,
  onTimeout: about(text, "The choice that is taken at the deadline."),
};
const OUTCOME = open({ by: oneOf("person", "timeout", "stopped"), at: time, answer: anyObject }, "by", "at");
export const QUESTIONS = open(
  {
    status: STATUS,
    mode: MODE,
    questions: listOf(open({ ...ASKED, outcome: OUTCOME }, ...keysOf(EVERY_WAIT), "since")),
  },
  "status",
  "mode",
  "questions",
);
const OPEN_WAIT = open(
  { ...ASKED, run: text, graph: text, path: text, mode: MODE },
  ...keysOf(EVERY_WAIT),
  "run",
  "graph",
  "mode",
  "since",
);
export const WAITS = open({ waits: listOf(OPEN_WAIT), next: orNull(text) }, "waits", "next");

const EVERY_RUN = { id: text, graph: text, status: STATUS, mode: MODE, createdAt: time, updatedAt: time };
const RUN_ROW = {
  ...EVERY_RUN,
  path: text,
  namespace: text,
  thread: text,
  forkOf: text,
  executor: text,
  wakeAt: time,
  waitingSince: time,
  cost: about(orNull(number), "USD. Unless `mode` is real, it is an estimate, and nothing was spent."),
  workedMs: about(number, "How long it has worked so far, without pauses and downtime."),
  modelCalls: number,
  shownVars: about(
    mapOf(text),
    "The variables that it was given, as text for people. Credentials are hidden, and a list cuts long values.",
  ),
} satisfies Fields & Record<Exclude<keyof RunSummary, "file">, Schema>;
export const RUNS = open(
  { runs: listOf(open(RUN_ROW, ...keysOf(EVERY_RUN))), next: orNull(text) },
  "runs",
  "next",
);

const RECEIVER = open(
  { node: text, signal: text, output: EVERY_WAIT.form, deadline: time },
  "node",
  "signal",
  "output",
);
const RESULT = {
  ok: flag,
  input: anyObject,
  output: anyValue,
  results: anyObject,
  visits: mapOf(count),
  state: anyObject,
  usage: objectOf<RunResult["usage"]>(),
  waiting: listOf(open(WAIT, ...keysOf(EVERY_WAIT))),
};
const ERROR = { code: text, message: text, node: text, stdout: text, stderr: text };
export const RUN = open(
  {
    ...RUN_ROW,
    ...RESULT,
    vars: anyObject,
    receiving: about(listOf(RECEIVER), "What waits for a signal, if anything does."),
    answer: about(text, "The output as a chat shows it."),
    error: open(ERROR, "code", "message"),
    incomplete: about(text, "Why the run could not be replayed on this server."),
  } satisfies Fields & Record<keyof RunResult, Schema>,
  ...keysOf(EVERY_RUN),
  ...keysOf(RESULT),
);

const THREAD_ROW = {
  id: text,
  namespace: text,
  graph: about(text, "The graph of its latest run."),
  updatedAt: about(number, "When that run began, in milliseconds since the epoch."),
};
const PREVIEW = about(text, "The start of the latest message that it was sent.");
export const THREADS = open(
  { threads: listOf(open({ ...THREAD_ROW, preview: PREVIEW }, ...keysOf(THREAD_ROW))), next: orNull(text) },
  "threads",
  "next",
);
export const THREAD = open(
  {
    ...THREAD_ROW,
    messages: about(
      listOf(objectOf<ThreadMessage>()),
      "Each has `id`, `role` and `content`, and may have `run` and `steps`.",
    ),
    state: anyObject,
    run: about(open({ id: text, status: STATUS }, "id", "status"), "The run that has the thread now."),
  },
  ...keysOf(THREAD_ROW),
  "messages",
  "state",
);
const TURN = {
  message: text,
  answer: about(text, "Absent unless its run has succeeded."),
  run: about(text, "Absent, as are `graph`, `path` and `mode`, if the run has been pruned."),
  status: STATUS,
  graph: text,
  path: text,
  mode: MODE,
  media: about(listOf(MEDIA), "The files in its output, if it has any."),
};
export const TURNS = open({ turns: listOf(open(TURN, "message")), next: orNull(text) }, "turns", "next");

const GRAPH_LIST = { active: orNull(text), graphs: listOf(objectOf()) };
export const GRAPHS = open(GRAPH_LIST, ...keysOf(GRAPH_LIST));
const ALIAS = open({ alias: text, description: text }, "alias", "description");
const ACTIVE = {
  slots: mapOf(open({ active: text, available: listOf(ALIAS) }, "active", "available")),
  presets: mapOf(mapOf(text)),
  primitives: listOf(objectOf()) as Schema<readonly object[]>,
  graphs: GRAPHS,
};
export const COMPONENTS = open(ACTIVE, ...keysOf(ACTIVE));

const USABLE = {
  folder: text,
  allowCode: flag,
  formats: listOf(text),
  providers: listOf(text),
  models: listOf(text),
  mediaModels: about(mapOf(listOf(text)), "By what they give: transcript, speech, image or video."),
  tools: listOf(open({ name: text, description: text }, "name")),
  plugins: listOf(text),
  limits: open(
    { maxBodyBytes: count, maxUploadBytes: count, maxRuns: count },
    "maxBodyBytes",
    "maxUploadBytes",
    "maxRuns",
  ),
};
export const CATALOG = open({ ...USABLE, components: COMPONENTS }, ...keysOf(USABLE));

const RECORD = {
  status: oneOf("running", "ok", "failed"),
  answer: orNull(text),
  error: orNull(text),
  events: listOf(objectOf<RecordEvent>()),
};
export const LAST_RUN = open(RECORD, ...keysOf(RECORD));
