import type { Conversion, Json, JsonObject, JsonSchema, Read } from "@graph/spec";
import { basename, dirname } from "pathe";
import { stringify } from "yaml";
import { identifierOf } from "../check/project.ts";
import { kindOf } from "../check/python-type.ts";
import { inputOf, stateFacts, storeOf } from "../lower/state.ts";
import { retrievalTool } from "../lower/tools.ts";
import { Wiring } from "../lower/wiring.ts";
import type { Agent, ChildNode, Field } from "../model.ts";
import { textFields } from "../text-input.ts";
import { Handlers } from "./handlers.ts";
import { NodeWriter, pathTo } from "./nodes.ts";
import { findWrites, lostRouting } from "./writes.ts";

interface ConvertContext {
  /** The folders of the original and of the result. */
  from: string;
  to: string;
  read: Read;
  lost: string[];
  files: Record<string, string>;
}

export async function convert(agent: Agent, source: string, target: string, read: Read): Promise<Conversion> {
  const lost: string[] = [];
  const context: ConvertContext = { from: dirname(source), to: dirname(target), read, lost, files: {} };
  if (agent.streamMode) lost.push(`Pass --stream ${agent.streamMode} in place of "stream_mode".`);
  if (agent.memory?.type === "sqlite") lost.push(`Pass --store ${storeOf(agent)} in place of "db_path".`);
  const stem = basename(target)
    .replace(/(\.graph)?\.(ya?ml|json)$/i, "")
    .replaceAll("#", "_");
  return {
    document: await convertAgent(agent, stem, context),
    lost: [...new Set(lost)],
    files: context.files,
  };
}

/** A child has the fields in `shared` from its parent, and as a worker its item under `key`. */
async function convertAgent(
  agent: Agent,
  stem: string,
  context: ConvertContext,
  child?: { shared: string[]; key?: string },
): Promise<JsonObject> {
  const { lost, files } = context;
  const children = new Map<ChildNode, string>();
  for (const node of agent.nodes) {
    if (node.kind !== "child") continue;
    const key = agent.edges
      .filter((edge) => edge.type === "fan_out")
      .find(({ target }) => target === node.name)?.key;
    const name = `${stem}.${identifierOf(node.name)}`;
    const shared = node.commonFields.filter((field) => field !== key);
    const document = await convertAgent(node.agent, name, context, { shared, key });
    files[`${name}.graph.yaml`] = stringify(document, { lineWidth: 0 });
    children.set(node, `./${name}.graph.yaml`);
  }

  const handlers = new Handlers(`${stem}.handlers.ts`, context.from, context.to, agent.state);
  lost.push(...(await lostRouting(agent, context.from, context.read)));
  const writes = await findWrites(agent, context.from, context.read);
  if (writes.guessed.length > 0)
    lost.push(
      `Check "writes" on ${writes.guessed.join(", ")}: they run side by side, so it has only the fields that their source seems to write.`,
    );
  for (const name of writes.gathered)
    lost.push(`"${name}" is appended to, so that workers can all write it.`);
  if (agent.state.type === "pydantic")
    lost.push("A field that nothing has written is null. Only your functions see its pydantic default.");

  const { input, set } = child ? itemInput(agent, child.key) : rootInput(agent, writes.gathered, lost);
  const nodes = new NodeWriter({ agent, wiring: new Wiring(agent), handlers, writes, lost, children }).write(
    set,
  );
  if (handlers.text) files[handlers.name] = handlers.text;
  const scope = agent.memory && !child ? "thread" : undefined;
  const state = agent.state.fields
    .filter(({ name }) => !child?.shared.includes(name))
    .map((field) => [field.name, stateField(field, writes.gathered.has(field.name), scope, handlers)]);
  const tools = toolsOf(agent, handlers);
  const document = {
    graph: 1,
    name: agent.name,
    description: agent.description,
    input,
    state: state.length > 0 ? Object.fromEntries(state) : undefined,
    tools: tools.length > 0 ? Object.fromEntries(tools) : undefined,
    nodes,
  };
  return JSON.parse(JSON.stringify(document));
}

function typeOf(schema: JsonSchema): Json {
  const kind =
    [schema.type].flat().filter((type) => type !== "null").length === 1 ? kindOf(schema) : undefined;
  return kind === "array" ? [typeOf(schema.items ?? {})] : (kind ?? "any");
}

function stateField(
  { schema, reducer, default: initial }: Field,
  isGathered: boolean,
  scope: string | undefined,
  handlers: Handlers,
): unknown {
  const written =
    typeof reducer === "string" ? reducer : `${handlers.path(reducer.ref.module)}#${reducer.ref.name}`;
  const reduce = isGathered ? "append" : written === "replace" ? undefined : written;
  const type = reducer === "messages" ? undefined : typeOf(schema);
  return reduce || scope
    ? { type, reduce, scope, default: typeof reducer === "string" ? undefined : initial }
    : type;
}

function rootInput(
  agent: Agent,
  gathered: Set<string>,
  lost: string[],
): { input: JsonObject; set: JsonObject } {
  const { fields } = agent.state;
  const conversations = stateFacts(agent.state).messageFields;
  const filled = textFields(conversations, inputOf(agent));
  const name = filled.find((field) => !conversations.includes(field)) ?? "message";
  const others = fields.filter(
    (field) => field.reducer === "replace" && !filled.includes(field.name) && !gathered.has(field.name),
  );
  // An input that is left out is null, and would wipe what the thread carries.
  const optional = agent.memory ? [] : others;
  if (others.length > optional.length)
    lost.push(`Only "${name}" is an input. Add others under "input", and "set" them in the first node.`);
  const required = filled.length > 0 ? [[name, "string"]] : [];
  const read = (field: string): string => `{{ ${pathTo("input", field)} }}`;
  return {
    input: Object.fromEntries([
      ...required,
      ...optional.map((field) => [`${field.name}?`, typeOf(field.schema)]),
    ]),
    set: Object.fromEntries([
      ...filled.map((field) => [field, read(name)]),
      ...optional.map((field) => [field.name, read(field.name)]),
    ]),
  };
}

function itemInput({ state }: Agent, key: string | undefined): { input: JsonObject; set: JsonObject } {
  if (key === undefined) return { input: {}, set: {} };
  const isField = state.fields.some(({ name }) => name === key);
  return { input: { [key]: "any" }, set: isField ? { [key]: `{{ ${pathTo("input", key)} }}` } : {} };
}

function toolsOf({ tools, retriever, config, projectRoot }: Agent, handlers: Handlers): [string, unknown][] {
  const entries = tools.map(({ name, description, serverUrl: url, code: { ref } }): [string, unknown] => [
    name,
    url === undefined
      ? { run: `${handlers.path(ref.module)}#${ref.name}`, description, input: { query: "string" } }
      : { mcp: { url } },
  ]);
  return retriever
    ? [...entries, ["retriever", retrievalTool(retriever, config, projectRoot).source?.config]]
    : entries;
}
