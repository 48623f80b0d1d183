import type { JsonSchema } from "@graph/spec";
import { didYouMean } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { getOwn } from "@graph/spec/json";
import type { Field, State } from "../model.ts";
import type { Sources } from "./project.ts";
import { defaultOf, isMessageList, kindOf, LONGEST_TYPE, parts, schemaOf } from "./python-type.ts";
import { DOTTED, type FileShape } from "./shape.ts";

type Declared = NonNullable<FileShape["graph"]["state_fields"]>[string];
type WrittenReducer = NonNullable<FileShape["graph"]["reducers"]>[string];

const NAMED: Record<string, Field["reducer"]> = {
  add_messages: "messages",
  replace: "replace",
  append: "append",
  sum: "sum",
  merge: "merge",
  "operator.or_": "merge",
};
/** What `+` does to each kind of value. */
const ADDED: Record<string, Field["reducer"]> = { array: "append", integer: "sum", number: "sum" };

const STATE_TYPES: Record<string, FileShape["graph"]["state_type"]> = {
  typeddict: "typeddict",
  pydantic: "pydantic",
  basemodel: "pydantic",
  messages: "messages",
  messagesstate: "messages",
};

/** GraphForge does not read `state.type`, so its files may have anything there. */
function typeOfAlias(written: string | undefined, place: Place): FileShape["graph"]["state_type"] {
  if (written === undefined) return undefined;
  const type = getOwn(STATE_TYPES, parts(written).head);
  if (!type)
    place.warning("invalid-value", `"${written}" is not TypedDict or pydantic. The state is a TypedDict.`);
  return type;
}

export async function checkState(file: FileShape, top: Place, sources: Sources): Promise<State> {
  const { graph, state: alias } = file;
  const place = graph.state_fields || !alias ? top.at("graph", "state_fields") : top.at("state", "fields");
  const type = graph.state_type ?? typeOfAlias(alias?.type, top.at("state", "type"));
  const schema = (graph.state_schema ?? "graphs.state.AgentState").split(".");
  const className = schema.pop() as string;
  const written = graph.state_fields ?? alias?.fields;
  const hasMessages = !written || type === "messages" || className === "MessagesState";
  const declared: Record<string, Declared> = {
    ...(hasMessages && { messages: "List[BaseMessage]" }),
    ...written,
  };

  const fields: Field[] = [];
  for (const [name, field] of Object.entries(declared)) {
    const apart = getOwn(graph.reducers, name);
    const reducerPlace = apart ? top.at("graph", "reducers", name) : place.at(name);
    fields.push(await checkField(name, field, apart, reducerPlace, sources));
  }
  const stray = (name: string): string =>
    `"${name}" is not in "state_fields".${didYouMean(name, Object.keys(declared))}`;
  for (const name of Object.keys(graph.reducers ?? {}))
    if (!getOwn(declared, name))
      top.at("graph", "reducers", name).error("unknown-name", stray(name), { key: true });
  for (const [at, name] of (graph.shared_fields ?? []).entries())
    if (!getOwn(declared, name)) top.at("graph", "shared_fields", at).warning("unknown-name", stray(name));

  const [first, second] = fields;
  return {
    type: type === "pydantic" ? type : "typeddict",
    module: schema.join(".") || "graphs.state",
    className,
    fields,
    sharedFields: graph.shared_fields ?? [],
    isMessagesState: first?.name === "messages" && first.reducer === "messages" && !second,
  };
}

async function checkField(
  name: string,
  declared: Declared,
  apart: WrittenReducer | undefined,
  place: Place,
  sources: Sources,
): Promise<Field> {
  let { type, reducer } = typeof declared === "string" ? { type: declared, reducer: undefined } : declared;
  if (type.length > LONGEST_TYPE) {
    place.error("too-large", `A type has at most ${LONGEST_TYPE} characters.`);
    type = "Any";
  }
  const { head, args } = parts(type);
  if (head === "annotated" && args[0]) {
    type = args[0];
    reducer ??= args.slice(1).findLast((arg) => DOTTED.test(arg));
  }
  const schema = schemaOf(type);
  const initial = defaultOf(type, schema);
  const written = apart ?? reducer ?? (isMessageList(type) ? "add_messages" : "replace");
  return {
    name,
    pythonType: type,
    schema,
    ...(initial !== undefined && { default: initial }),
    reducer: await reducerOf(written, schema, place, sources),
  };
}

async function reducerOf(
  written: WrittenReducer,
  schema: JsonSchema,
  place: Place,
  sources: Sources,
): Promise<Field["reducer"]> {
  if (typeof written !== "string") return sources.require(written.module, written.function, place);
  if (written === "add" || written === "operator.add") {
    const added = getOwn(ADDED, kindOf(schema) ?? "");
    if (!added)
      place.error(
        "type-mismatch",
        `"${written}" joins lists and adds numbers. For this type, name a function of your own.`,
      );
    return added ?? "replace";
  }
  const path = written.split(".");
  const name = path.pop() as string;
  const named = getOwn(NAMED, name === "add_messages" ? name : written);
  return named ?? sources.require(path.join(".") || "graphs.reducers", name, place);
}
