import * as v from "valibot";
import { nodeTypes, TYPE_NAMES, type TypeName } from "../nodes/index.ts";
import { triggerShape } from "../triggers/shape.ts";
import {
  about,
  amount,
  codeRef,
  commonKeys,
  count,
  data,
  duration,
  fields,
  flag,
  type Keys,
  key,
  named,
  positive,
  rate,
  strings,
  text,
  word,
  words,
} from "./keys.ts";
import { priceShape } from "./price.ts";
import { quirksShape } from "./quirks.ts";

// The keys of a version 1 file, with those of its nodes. Both `readShape` and the editors' JSON Schema are derived from these.

const {
  next: _next,
  when: _when,
  min_ok: _minOk,
  title: _title,
  description: _description,
  ...commonDefaults
} = commonKeys;
const defaultsShape = v.object(
  Object.assign({}, commonDefaults, ...TYPE_NAMES.map((name) => nodeTypes[name].defaults)) as v.ObjectEntries,
);

const modelShape = v.object({
  provider: key(
    text,
    "openai, anthropic, google, openrouter, deepseek, mistral, xai, azure, groq, ollama, openai-compatible, or one that you register.",
  ),
  plugin: key(text, "A package that is the provider."),
  command: key(text, "An ag-provider-* executable that is the provider."),
  config: key(data, "The settings of that plugin or executable."),
  model: about(text, "The provider's name for the model."),
  base_url: key(text, "Where the server is."),
  api_key_env: key(text, "The environment variable that holds the key."),
  price: key(
    priceShape,
    "USD per million tokens, or for each second, character or picture of a model that transcribes or generates.",
  ),
  context: key(positive, "The most tokens of one call, for a model that Graph does not list."),
  rate: key(rate, "The most requests a second, or a rate such as 500/min."),
  options: key(data, "Sent to the provider as they are."),
  quirks: key(quirksShape, "How a Chat Completions server differs, such as { stream_options: false }."),
});

export const toolShape = v.object({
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
        oauth: v.partial(v.object({ client_id: text, client_secret: text, scope: text, redirect_uri: text })),
        timeout: duration,
      }),
    ),
    "An MCP server: { command, args, env } or { url, headers, oauth }. `timeout` is how long it may be silent.",
  ),
  only: key(words, "Which of the source's tools to offer."),
  plugin: key(text, "A package of tools."),
  config: key(data, "The plugin's settings."),
  command: key(text, "An ag-tool-* executable."),
  timeout: key(duration, "How long the executable may take. Default 60s."),
  max_output_bytes: key(count, "The most that the executable may print. Default 1,000,000."),
  max_chars: key(positive, "The most of a result that a model is shown. Default 50,000."),
  writes: key(words, "The state fields that it may update."),
  graph: key(text, "A graph file to offer as a tool."),
  memory: key(
    v.pipe(text, v.regex(/^[\w./-]{1,200}$/, "a name of up to 200 ASCII letters, digits and _ - . /")),
    "The name of a memory of facts about the user, which graphs can share. Its tools are save, search and forget.",
  ),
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
  models: key(named(v.union([text, modelShape])), "Alias to provider/model, or to its settings."),
  tools: key(named(toolShape), "Alias to tool."),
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
  triggers: key(v.array(triggerShape), "The schedules and webhooks by which `graph serve` starts runs."),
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

export type FileKeys = Keys<typeof fileShape.entries>;

export const nodeShapes = Object.fromEntries(
  TYPE_NAMES.map((name) => [
    name,
    v.object({ type: v.literal(name), ...nodeTypes[name].keys, ...commonKeys }),
  ]),
) as unknown as Record<TypeName, v.GenericSchema>;
