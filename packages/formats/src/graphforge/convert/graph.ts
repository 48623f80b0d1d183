import type { Conversion, Document, Json, JsonObject, JsonSchema, Read } from "@graph/spec";
import { basename, dirname } from "pathe";
import { stringify } from "yaml";
import { Differences } from "../../converting/differences.ts";
import { fieldOf, type Keys } from "../../converting/syntax.ts";
import { identifierOf } from "../check/project.ts";
import { inputOf, stateFacts, storeOf } from "../lower/state.ts";
import { retrievalTool } from "../lower/tools.ts";
import type { Agent, ChildNode, Field } from "../model.ts";
import { textFields } from "../text-input.ts";
import { downstreamOf, type Reports, reporting, sourcesOf } from "./around.ts";
import { Handlers } from "./handlers.ts";
import { hasToolLoop, loopTools, NULLS, sharedSettings } from "./nodes.ts";
import { RoundWriter } from "./rounds.ts";

interface ConvertContext {
  /** The folders of the original and of the result. */
  from: string;
  to: string;
  read: Read;
  differences: Differences;
  defaults: Keys | undefined;
  files: Record<string, string>;
}

/** A child has the fields in `shared` from its parent, and as a worker its item under `key`. */
interface Child {
  parents: string[];
  shared: string[];
  key?: string;
}

/** What a reducer can be given without changing its field. */
const NO_CHANGE: Record<string, string> = { append: "[]", messages: "[]", merge: "{}", sum: "0" };

export async function convert(
  agent: Agent,
  source: Document,
  target: string,
  read: Read,
): Promise<Conversion> {
  const differences = new Differences();
  const context: ConvertContext = {
    from: dirname(source.file),
    to: dirname(target),
    read,
    differences,
    defaults: sharedSettings(agent),
    files: {},
  };
  if (agent.streamMode) differences.list(`Pass --stream ${agent.streamMode} in place of "stream_mode".`);
  if (agent.memory?.type === "sqlite")
    differences.list(`Pass --store ${storeOf(agent)} in place of "db_path".`);
  const stem = basename(target)
    .replace(/(\.graph)?\.(ya?ml|json)$/i, "")
    .replaceAll("#", "_");
  const document = await convertAgent(agent, stem, context);
  return { document, lost: differences.lost(source), files: context.files };
}

async function convertAgent(
  agent: Agent,
  stem: string,
  context: ConvertContext,
  child?: Child,
): Promise<JsonObject> {
  const { differences, defaults, files } = context;
  const parents = child?.parents ?? [];
  const reports = reporting(differences, parents);
  const children = new Map<ChildNode, string>();
  for (const node of agent.nodes) {
    if (node.kind !== "child") continue;
    const keys = agent.edges.flatMap((edge) =>
      edge.type === "fan_out" && edge.target === node.name ? edge.key : [],
    );
    if (new Set(keys).size > 1)
      reports.refuse(node.name, 'is given its items under several keys. Give each fan_out the same "key".');
    const [key] = keys;
    checkShared(node, agent, key, reports);
    const name = `${stem}.${identifierOf(node.name)}`;
    const shared = [...node.commonFields.filter((field) => field !== key), NULLS];
    const document = await convertAgent(node.agent, name, context, {
      parents: [...parents, node.name],
      shared,
      key,
    });
    files[`${name}.graph.yaml`] = stringify(document, { lineWidth: 0, aliasDuplicateObjects: false });
    children.set(node, `./${name}.graph.yaml`);
  }

  const handlers = new Handlers(`${stem}.handlers.ts`, context.from, context.to, agent);
  const sources = await sourcesOf(agent, context.from, context.read);
  const { input, set } = child ? itemInput(agent, child.key) : rootInput(agent, differences);
  const around = {
    agent,
    handlers,
    children,
    sources,
    hasDefaults: defaults !== undefined,
    downstream: downstreamOf(agent),
    ...reports,
  };
  const nodes = new RoundWriter(around).write(set, !child);
  const scope = agent.memory && !child ? "thread" : undefined;
  const state = [
    ...agent.state.fields.map((field) => [field.name, stateField(field, agent, scope, handlers)] as const),
    [NULLS, { reduce: "merge", scope, description: "The fields that have been written as null." }] as const,
  ].filter(([name]) => !child?.shared.includes(name));
  const tools = toolsOf(agent, handlers);
  files[handlers.name] = handlers.text;
  const document = {
    graph: 1,
    name: agent.name,
    description: agent.description,
    input,
    defaults: child ? undefined : defaults,
    state: state.length > 0 ? Object.fromEntries(state) : undefined,
    tools: tools.length > 0 ? Object.fromEntries(tools) : undefined,
    nodes,
  };
  return JSON.parse(JSON.stringify(document));
}

/** In version 1, a shared field has the parent's type and reducer inside the child too. */
function checkShared(
  node: ChildNode,
  parent: Agent,
  key: string | undefined,
  { list, refuse }: Reports,
): void {
  const reducerOf = ({ reducer }: Field): string =>
    JSON.stringify(typeof reducer === "string" ? reducer : reducer.ref);
  for (const inner of node.agent.state.fields) {
    const outer = parent.state.fields.find(({ name }) => name === inner.name && name !== key);
    if (!outer) continue;
    const [own, theirs] = [schemaOf(inner, node.agent), schemaOf(outer, parent)].map((schema) =>
      JSON.stringify(schema),
    );
    if (reducerOf(inner) !== reducerOf(outer) || (own !== theirs && own !== "{}"))
      refuse(
        node.name,
        `has its own type or reducer for "${inner.name}", and without those its nodes could run where they now do not. Declare the field, and "state_type", alike in both files.`,
      );
    else if (own !== theirs)
      list(
        node.name,
        "A write that does not fit its parent's state now fails at once, and not when it ends.",
      );
  }
}

/** Only pydantic checks types, and a check that the original lacks would fail runs that it finishes. */
function schemaOf({ schema, reducer }: Field, { state }: Agent): JsonSchema {
  return state.type === "pydantic" && reducer !== "messages" ? schema : {};
}

/** The short spelling, where there is one. */
const typeOf = ({ type = "any", ...rest }: JsonSchema): Json =>
  (Object.keys(rest).length === 0 && typeof type === "string" ? type : { type, ...rest }) as Json;

function stateField(field: Field, agent: Agent, scope: string | undefined, handlers: Handlers): unknown {
  const { reducer, default: initial } = field;
  const written =
    typeof reducer === "string" ? reducer : `${handlers.path(reducer.ref.module)}#${reducer.ref.name}`;
  const reduce = written === "replace" ? undefined : written;
  const schema = schemaOf(field, agent);
  if (!reduce && !scope) return typeOf(schema);
  return {
    ...schema,
    ...(!reduce && { type: schema.type ?? "any" }),
    reduce,
    scope,
    default: typeof reducer === "string" ? undefined : initial,
  };
}

function rootInput(agent: Agent, differences: Differences): { input: JsonObject; set: JsonObject } {
  const conversations = stateFacts(agent.state).messageFields;
  const filled = textFields(conversations, inputOf(agent));
  const name = filled.find((field) => !conversations.includes(field)) ?? "message";
  const others = agent.state.fields.filter((field) => !filled.includes(field.name) && field.name !== name);
  const optional = others.filter(({ reducer }) => typeof reducer === "string");
  const lacking = [
    ...filled.filter((field) => field !== name),
    ...others.filter((field) => !optional.includes(field)).map((field) => field.name),
  ];
  if (lacking.length > 0)
    differences.list(
      `The input has no field ${lacking.map((field) => `"${field}"`).join(" or ")}. To give one, add it under "input", and "set" it in the first node.`,
    );
  const given = ({ name: field, reducer }: Field): string => {
    const value = fieldOf("input", field);
    // An input that is left out is null, and would wipe what the thread carries.
    const otherwise = NO_CHANGE[reducer as string] ?? (agent.memory && fieldOf("state", field));
    return otherwise ? `{{ ${value} == null ? ${otherwise} : ${value} }}` : `{{ ${value} }}`;
  };
  return {
    input: Object.fromEntries([
      ...(filled.length > 0 ? [[name, "string"]] : []),
      ...optional.map((field) => [
        `${field.name}?`,
        field.reducer === "replace" ? typeOf(schemaOf(field, agent)) : "any",
      ]),
    ]),
    set: Object.fromEntries([
      ...filled.map((field) => [field, `{{ ${fieldOf("input", name)} }}`]),
      ...optional.map((field) => [field.name, given(field)]),
    ]),
  };
}

function itemInput({ state }: Agent, key: string | undefined): { input: JsonObject; set: JsonObject } {
  if (key === undefined) return { input: {}, set: {} };
  const isField = state.fields.some(({ name }) => name === key);
  return { input: { [`${key}?`]: "any" }, set: isField ? { [key]: `{{ ${fieldOf("input", key)} }}` } : {} };
}

function toolsOf(agent: Agent, handlers: Handlers): [string, unknown][] {
  const { tools, retriever, config, projectRoot } = agent;
  const inLoops = agent.nodes.flatMap((node) => (hasToolLoop(node, agent) ? loopTools(node, agent) : []));
  const entries = tools.map(({ name, description, serverUrl: url, code }): [string, unknown] => {
    if (url !== undefined) return [name, { mcp: { url } }];
    const isInLoop = inLoops.includes(name);
    // An import of a module that is not there yet would stop the other handlers too.
    if (code.exists) return [name, { run: handlers.tool(name, code, isInLoop), description }];
    return [
      name,
      { run: `${handlers.path(code.ref.module)}#${code.ref.name}`, description, input: { query: "string" } },
    ];
  });
  return retriever
    ? [...entries, ["retriever", retrievalTool(retriever, config, projectRoot).source?.config]]
    : entries;
}
