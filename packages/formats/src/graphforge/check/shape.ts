import type { Diagnostic, Json } from "@graph/spec";
import { didYouMean } from "@graph/spec/errors";
import { type Place, readShape } from "@graph/spec/internal";
import * as v from "valibot";
import { STREAM_MODES } from "../model.ts";
import { withLooseScalars } from "./loose.ts";

const { optional } = v;
const text = v.string();
const flag = optional(v.boolean());
/** YAML's numbers and booleans stand for their text. */
const word = v.union([v.string(), v.number(), v.boolean()]) as v.GenericSchema<string>;
const words = optional(v.array(word));
const about = <S extends v.GenericSchema>(schema: S, description: string): S =>
  v.pipe(schema, v.description(description)) as unknown as S;

export const DOTTED = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*(\.[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*)*$/u;
const dotted = v.pipe(text, v.regex(DOTTED, "a dotted path, such as graphs.nodes.retrieve"));
const identifier = v.pipe(
  text,
  v.regex(/^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u, "a function's name, such as retrieve"),
);
const modelName = v.pipe(text, v.regex(/^[^{}\s]+$/, "a model's name, such as gpt-4o"));
const provider = v.pipe(text, v.regex(/^[\w-]+$/, "openai, anthropic, ollama or groq"));
const temperature = optional(v.union([v.number(), v.picklist(["default"])]));
const maxTokens = optional(
  v.pipe(
    v.number(),
    v.check((count) => Number.isInteger(count) && count > 0, "a whole number from 1"),
  ),
);

const code = { module: optional(dotted), function: optional(identifier) };
const model = { provider: optional(provider), llm: optional(modelName), temperature };
const interrupts = { interrupt_before: flag, interrupt_after: flag };
const reducer = v.union([dotted, v.object({ module: dotted, function: identifier })]);
const fields = v.record(text, v.union([text, v.object({ type: text, reducer: optional(reducer) })]));

const node = v.object({
  type: optional(v.picklist(["standard", "supervisor"])),
  description: optional(text),
  ...code,
  async_fn: flag,
  chains: words,
  ...model,
  route_field: optional(word),
  system_prompt: optional(text),
  routes_to: words,
  graphRef: optional(text),
  ...interrupts,
});

const chain = v.object({
  description: optional(text),
  module: optional(dotted),
  runnable: optional(identifier),
  ...model,
  prompt: optional(text),
  tools: words,
});

const tool = v.object({
  description: optional(text),
  ...code,
  source: optional(text),
  server_url: optional(text),
});

const edge = v.object({
  type: optional(
    v.picklist(["standard", "conditional", "supervisor_route", "tool_loop", "fan_out", "interrupt_before"]),
  ),
  description: optional(text),
  start: about(word, "Name the node that the edge leaves, or START."),
  end: optional(word),
  router: optional(v.object(code)),
  mappings: optional(v.union([v.record(text, word), v.array(word)])),
  routes_to: words,
  route_field: optional(word),
  tool_node: optional(word),
  target: optional(word),
  field: optional(word),
  key: optional(word),
  ...interrupts,
});

const retriever = v.object({
  provider: optional(text),
  url: optional(text),
  collection: optional(word),
  embedding_model: optional(modelName),
  top_k: optional(v.pipe(v.number(), v.integer("a whole number"), v.minValue(1, "1 or more"))),
});

/** An entry with nothing after its name takes every default. */
const entries = <S extends v.GenericSchema>(schema: S) => v.record(text, optional(schema));

const graph = v.object({
  source_dir: optional(text),
  state_type: optional(v.picklist(["typeddict", "pydantic", "messages"])),
  state_schema: optional(dotted),
  state_fields: optional(fields),
  reducers: optional(v.record(text, reducer)),
  shared_fields: words,
  memory: optional(
    v.object({ type: optional(v.picklist(["sqlite", "in_memory"])), db_path: optional(text) }),
  ),
  stream_mode: optional(v.picklist(STREAM_MODES)),
});

export const FILE = v.object({
  version: optional(word),
  name: optional(word),
  description: optional(text),
  graph: about(graph, 'It holds "source_dir" and "state_fields".'),
  state: optional(v.object({ type: optional(text), fields: optional(fields) })),
  nodes: about(entries(node), "It maps each node's name to its settings."),
  chains: optional(entries(chain)),
  edges: about(v.array(edge), "List the connections, beginning with one from START."),
  tools: optional(entries(tool)),
  retriever: optional(retriever),
});

export const CONFIG = v.object({
  models: optional(
    v.object({
      chat: optional(
        v.object({
          name: optional(modelName),
          provider: optional(provider),
          temperature,
          max_tokens: maxTokens,
        }),
      ),
      embedding: optional(v.object({ name: optional(modelName), provider: optional(provider) })),
    }),
  ),
  vector_store: optional(
    v.object({
      name: optional(text),
      url: optional(text),
      collection: optional(word),
      api_key: optional(word),
    }),
  ),
  ingestion: optional(v.object({ urls: optional(v.array(text)) })),
});

export type FileShape = v.InferOutput<typeof FILE>;
export type StoreShape = NonNullable<v.InferOutput<typeof CONFIG>["vector_store"]>;
export type NodeShape = v.InferOutput<typeof node>;
export type ChainShape = v.InferOutput<typeof chain>;
export type ToolShape = v.InferOutput<typeof tool>;
export type EdgeShape = v.InferOutput<typeof edge>;
export type RetrieverShape = v.InferOutput<typeof retriever>;

/** GraphForge passes over a key that it does not know, so one is only a warning. `place` reports into `diagnostics`. */
export function readLeniently<S extends v.GenericSchema>(
  schema: S,
  value: Json,
  place: Place,
  diagnostics: Diagnostic[],
): v.InferOutput<S> | undefined {
  const before = diagnostics.length;
  const ignored = (key: string, known: string[]): string => ` It is ignored.${didYouMean(key, known)}`;
  const shape = readShape<v.InferOutput<S>>(
    schema,
    withLooseScalars(value),
    place,
    Object.assign(ignored, { isDeep: true }),
  );
  const found = diagnostics.slice(before);
  for (const diagnostic of found) if (diagnostic.code === "unknown-key") diagnostic.severity = "warning";
  return found.some(({ severity }) => severity === "error") ? undefined : shape;
}
