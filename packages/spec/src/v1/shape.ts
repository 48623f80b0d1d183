import * as v from "valibot";

// The keys of a version 1 file. Both `readShape` and the editors' JSON Schema are derived from these.

export const NODE_ID = /^[\p{L}\p{M}\p{N}_-]+$/u;
export const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?$/;

function about<S extends v.GenericSchema>(schema: S, description: string): v.GenericSchema<v.InferOutput<S>> {
  return v.pipe(schema, v.description(description)) as v.GenericSchema<v.InferOutput<S>>;
}

export function key<S extends v.GenericSchema>(
  schema: S,
  description: string,
): v.OptionalSchema<v.GenericSchema<v.InferOutput<S>>, undefined> {
  return v.optional(about(schema, description));
}

export function oneOrMore<S extends v.GenericSchema>(
  schema: S,
): v.GenericSchema<v.InferOutput<S> | v.InferOutput<S>[]> {
  return v.union([schema, v.array(schema)]);
}

const text = v.string();
const flag = v.boolean();
/** Where a name or an argument is meant, YAML's numbers and booleans stand for their text. */
export const word = v.union([v.string(), v.number(), v.boolean()]);
const words = oneOrMore(word);
const count = v.pipe(v.number(), v.integer("a whole number"), v.minValue(0, "0 or more"));
const positive = v.pipe(v.number(), v.integer("a whole number"), v.minValue(1, "1 or more"));
const amount = v.pipe(v.number(), v.minValue(0, "0 or more"));
export const duration = v.union([
  amount,
  v.pipe(text, v.regex(DURATION, "seconds, or a duration such as 30s, 5m, 2h or 3d")),
]);
const codeRef = v.pipe(text, v.regex(/^[^#]+(#[^#\s]+)?$/, "a file and its export, such as ./file.ts#name"));
/** The user's own data: its keys are not ours, so `x-` keys stay. */
export const data = v.looseObject({});
const strings = v.objectWithRest({}, word);
const fields = v.record(text, v.unknown());

const promptKeys = {
  prompt: key(text, "What the model is asked. A template."),
  prompt_file: key(text, "A file that holds the prompt."),
  system: key(text, "The system prompt. A template."),
  system_file: key(text, "A file that holds the system prompt."),
  model: key(text, "provider/model, or an alias from `models`."),
  fallback_models: key(words, "Tried in order when a call fails."),
  repairs: key(count, "How often an answer that misses its schema is sent back. Default 1."),
  mode: key(v.picklist(["resident", "ephemeral"]), "A resident node remembers its earlier visits."),
  keep_last: key(count, "How many earlier exchanges are sent."),
  history: key(text, "A state field with `reduce: messages` that holds the conversation."),
  attach: key(oneOrMore(text), "Files or URLs to send with the prompt."),
  max_input_chars: key(positive, "A longer prompt loses its middle."),
  max_tokens: key(positive, "The most tokens in one answer. Default 8000."),
  effort: key(
    v.picklist(["none", "minimal", "low", "medium", "high", "xhigh", "max"]),
    "How hard the model reasons.",
  ),
  thinking: key(v.union([flag, positive]), "On, off, or a budget in tokens."),
  temperature: key(amount, "Sent only if set."),
};

const tools = key(words, "Aliases from `tools`, `alias.tool`, or tools registered with the runtime.");
const maxTurns = key(positive, "The most model calls in one visit, repairs aside. Default 10.");
const output = key(fields, "The fields that the result must have.");

const rule = v.object({
  choice: about(word, "Taken if the rule holds."),
  if: key(v.union([text, flag]), "An expression, without braces."),
  contains: key(words, "The source contains this, or any of these."),
  matches: key(text, "The source matches this RE2 pattern."),
  equals: key(word, "The source is this."),
  not_empty: key(flag, "The source has text."),
});

export const ownKeys = {
  agent: {
    ...promptKeys,
    output,
    tools,
    max_turns: maxTurns,
    on_max_turns: key(v.picklist(["fail", "answer"]), "With `answer`, the last turn has no tools."),
    history_write: key(flag, "Whether the exchange is added to `history`. Default true."),
  },
  gate: {
    ...promptKeys,
    pinned: key(word, "Always take this choice."),
    source: key(text, "What the rules test. Default `previous`."),
    rules: key(v.array(rule), "The first that holds decides."),
    default: key(word, "Taken if no rule holds."),
    fallback: key(word, "Taken if the model's answer is unusable."),
  },
  human: {
    prompt: key(text, "What the person is asked."),
    form: key(fields, "The fields of the answer."),
    on_timeout: key(word, "The choice taken when `timeout` passes."),
  },
  code: {
    run: key(codeRef, "The function. Default: the handler registered under the node's id."),
    with: key(data, "The function's arguments. Strings are templates."),
    output,
    writes: key(words, "The state fields that it may update."),
    model: promptKeys.model,
    tools,
    max_turns: maxTurns,
  },
  command: {
    command: about(
      v.pipe(v.array(word), v.minLength(1, "a list with a program in it")),
      "The program and its arguments.",
    ),
    stdin: key(text, "Text for its standard input."),
    cwd: key(text, "The folder to run it in."),
    env: key(strings, "Variables to add to its environment."),
    output: key(fields, "Parse what it prints as JSON with these fields."),
    ok_codes: key(oneOrMore(count), "Exit codes that are not a failure. Default [0]."),
  },
  tool: {
    tool: about(text, "The tool to call."),
    with: key(data, "Its arguments. Strings are templates."),
  },
  transform: { value: about(v.unknown(), "Any value. Strings are templates.") },
  map: {
    over: about(v.union([text, v.array(v.unknown())]), "The list."),
    each: about(data, "The node that runs for each item."),
    max_items: key(positive, "More items than this is a failure. Default 100."),
    max_parallel: key(positive, "The most items in flight."),
    settle: key(flag, "A failed item does not fail the map; each entry is { ok, value, error }."),
  },
  graph: {
    file: key(text, "The child graph's file."),
    nodes: key(fields, "The child graph's nodes, inline."),
    with: key(v.union([data, text]), "The child's input. Default: this graph's."),
    share: key(words, "State fields that the child reads and changes."),
  },
  output: {
    value: key(v.unknown(), "The run's output. Default `previous`."),
    fail: key(text, "Fail the run with this message."),
  },
};

export type NodeType = keyof typeof ownKeys;
export const NODE_TYPES = Object.keys(ownKeys) as NodeType[];

const branch = v.object({
  to: words,
  description: key(text, "Tells a model or a person when to choose this."),
});

const commonKeys = {
  next: key(
    v.union([word, v.array(word), v.record(text, v.union([word, v.array(word), branch]))]),
    "A node, a list of nodes that start together, or a map from choice to either.",
  ),
  max_visits: key(positive, "How often the node does its work. Default 3 with `on_exhausted`."),
  on_exhausted: key(word, "The choice taken once `max_visits` is spent."),
  reset: key(words, "Nodes whose visit counts start afresh when this one runs."),
  retry: key(
    v.union([count, v.object({ count, delay: v.optional(duration) })]),
    "Further attempts after a failure.",
  ),
  timeout: key(duration, "The longest that one attempt may take."),
  delay: key(duration, "A wait before the visit."),
  on_failure: key(
    v.union([v.picklist(["abort", "skip"]), v.object({ next: words })]),
    "abort, skip, or { next: node } to send the error to.",
  ),
  set: key(fields, "State field to template, applied through the field's reducer."),
  remember: key(
    v.object({ key: text, append: v.optional(flag), limit: v.optional(positive) }),
    "Keep the result in `memory` for later runs.",
  ),
  pause: key(v.picklist(["before", "after"]), "Stop here until the run is resumed."),
  units: key(amount, "Abstract cost, counted against `limits.max_units`."),
  join: key(v.picklist(["auto", "all", "any"]), "When a node with several incoming edges runs."),
  title: key(word, "For diagrams, generated code and headings in `previous`."),
  description: key(text, "For diagrams and generated code."),
};

const { next: _next, title: _title, description: _description, ...commonDefaults } = commonKeys;
const { prompt: _prompt, prompt_file: _promptFile, output: _output, ...agentDefaults } = ownKeys.agent;
const { cwd, env, ok_codes } = ownKeys.command;
const { max_items, max_parallel, settle } = ownKeys.map;
const defaultsShape = v.object({
  ...commonDefaults,
  ...agentDefaults,
  ...{ cwd, env, ok_codes, max_items, max_parallel, settle },
  fallback: ownKeys.gate.fallback,
  on_timeout: ownKeys.human.on_timeout,
});

const modelShape = v.object({
  provider: key(text, "openai, anthropic, ollama, groq, openai-compatible, or one that you register."),
  plugin: key(text, "A package that is the provider."),
  command: key(text, "An ag-provider-* executable that is the provider."),
  config: key(data, "The settings of that plugin or executable."),
  model: about(text, "The provider's name for the model."),
  base_url: key(text, "Where the server is."),
  api_key_env: key(text, "The environment variable that holds the key."),
  price: key(
    v.object({ input: amount, cached_input: v.optional(amount), output: amount }),
    "USD per million tokens.",
  ),
  options: key(data, "Sent to the provider as they are."),
});

const toolShape = v.object({
  run: key(codeRef, "A function that implements the tool."),
  description: key(text, "Tells the model what the tool does."),
  input: key(fields, "The tool's arguments."),
  mcp: key(
    v.partial(
      v.object({
        command: text,
        args: v.array(word),
        env: strings,
        url: text,
        headers: strings,
        timeout: duration,
      }),
    ),
    "An MCP server: { command, args, env } or { url, headers }. `timeout` is how long it may be silent.",
  ),
  only: key(words, "Which of the source's tools to offer."),
  plugin: key(text, "A package of tools."),
  config: key(data, "The plugin's settings."),
  command: key(text, "An ag-tool-* executable."),
  timeout: key(duration, "How long the executable may take. Default 60s."),
  max_output_bytes: key(count, "The most that the executable may print. Default 1,000,000."),
  graph: key(text, "A graph file to offer as a tool."),
  with: key(data, "Arguments that are fixed, and hidden from the model."),
  approve: key(
    v.union([flag, text]),
    "true, or an expression over `tool` and `args`: a call waits for a person.",
  ),
});

export const fileShape = v.object({
  $schema: v.optional(text),
  graph: about(v.picklist([1, "1"]), "The version of the file format."),
  name: key(word, "Default: the file's name."),
  description: key(text, "What the graph does."),
  input: key(fields, "The fields of the input. Default { task: string }."),
  output: key(fields, "The fields that the run's output must have."),
  vars: key(fields, "Constants that a caller may override."),
  state: key(fields, "Fields that the nodes of a run share."),
  models: key(v.record(text, v.union([text, modelShape])), "Alias to provider/model, or to its settings."),
  tools: key(v.record(text, toolShape), "Alias to tool."),
  defaults: key(defaultsShape, "Node keys that apply wherever they make sense."),
  limits: key(
    v.object({
      max_cost: key(amount, "USD."),
      max_tokens: key(count, "Input and output together."),
      max_model_calls: key(count, "Repairs, retries and tool turns included."),
      max_units: key(amount, "The sum of the `units` of all visits."),
      max_steps: key(positive, "Visits, at any depth."),
      max_seconds: key(duration, "Pauses excluded."),
      max_parallel: key(positive, "Model, tool and command calls at once. Default 8."),
    }),
    "Hard limits for the whole run, or for each call of this graph by another.",
  ),
  start: key(words, "Default: the first node."),
  nodes: about(fields, "Id to node."),
  finally: key(data, "A node that runs last, however the run ends."),
});

export const stateKeys = {
  reduce: key(
    v.union([v.picklist(["replace", "append", "merge", "sum", "messages"]), codeRef]),
    "How a write joins the value: replace, append, merge, sum, messages or ./file.ts#name.",
  ),
  scope: key(v.picklist(["run", "thread"]), "With `thread`, the value is carried from run to run."),
};

type Keys<Entries extends v.ObjectEntries> = Partial<v.InferOutput<v.ObjectSchema<Entries, undefined>>>;
export type CommonKeys = Keys<typeof commonKeys>;
export type NodeKeys<T extends NodeType> = Keys<(typeof ownKeys)[T]> & CommonKeys;
export type FileKeys = Keys<typeof fileShape.entries>;
export type Word = v.InferOutput<typeof word>;

export const nodeShapes = Object.fromEntries(
  NODE_TYPES.map((type) => [type, v.object({ type: v.literal(type), ...ownKeys[type], ...commonKeys })]),
) as unknown as Record<NodeType, v.GenericSchema>;
