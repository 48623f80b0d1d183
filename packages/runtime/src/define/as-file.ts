import { isObject, type Json, type JsonObject, mapValues } from "@graph/spec/json";
import { INLINE, type InlineCheck } from "../code.ts";
import { isAiSdkTool } from "../tools/given.ts";
import { type DefinedGraph, isDefined } from "./defined.ts";
import { type KeyPath, placeOf } from "./key-lines.ts";
import { addsUp, checkOfFields, checkOfMember, checkOfWrite } from "./own-check.ts";
import { fieldOf, fieldsOf, isSchema, Unusable } from "./schema-fields.ts";
import { checkOfState, checkOfTotals, type Total } from "./state-checks.ts";

// Writes a definition as the file that it stands for. Whatever is not expected is left as it is, for the checker.

/** Takes what a file cannot hold. Each is named by its place, which stays the same when the graph is edited. */
export interface Outside {
  code(name: string, code: unknown): void;
  check(path: KeyPath, check: InlineCheck, declared: Json): void;
  /** Gives the name of the file that stands for it. */
  child(graph: DefinedGraph, path: KeyPath): string;
  problem(message: string, path: KeyPath): void;
}

type Keys = Readonly<Record<string, unknown>>;
type Rewrite = (value: unknown, path: KeyPath, outside: Outside) => unknown;

const keys =
  (rewrites: Readonly<Record<string, Rewrite>>): Rewrite =>
  (value, path, outside) =>
    isObject(value)
      ? mapValues(value, (part, key) =>
          Object.hasOwn(rewrites, key) ? rewrites[key]?.(part, [...path, key], outside) : part,
        )
      : value;

const each =
  (rewrite: Rewrite): Rewrite =>
  (value, path, outside) =>
    isObject(value) ? mapValues(value, (part, key) => rewrite(part, [...path, key], outside)) : value;

/** As a runtime's `tools` has them. An entry of a graph's has no name. */
const isTool = (value: unknown): boolean =>
  isObject(value) && "name" in value && typeof value.run === "function";

const code: Rewrite = (value, path, outside) => {
  if (typeof value !== "function" && !isTool(value) && !isAiSdkTool(value)) return value;
  // A reference has neither spaces nor a second #.
  const name = placeOf(path).replace(/[\s#%]/g, encodeURIComponent);
  outside.code(name, value);
  return `${INLINE}#${name}`;
};

const child: Rewrite = (value, path, outside) => (isDefined(value) ? outside.child(value, path) : value);

function converted(convert: () => JsonObject, path: KeyPath, outside: Outside): JsonObject {
  try {
    return convert();
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    outside.problem(error.message, path);
    return {};
  }
}

/** Among plain fields, a schema's own check would never run. */
const plainFields: Rewrite = (value, path, outside) => {
  if (isSchema(value)) {
    outside.problem("A schema cannot stand among plain fields. Write one schema for all of them.", path);
    return "any";
  }
  if (Array.isArray(value)) return value.map((item, at) => plainFields(item, [...path, at], outside));
  return each(plainFields)(value, path, outside);
};

const fields =
  (mayConvert: boolean): Rewrite =>
  (schema, path, outside) => {
    if (!isSchema(schema)) return plainFields(schema, path, outside);
    const declared = converted(() => fieldsOf(schema, mayConvert), path, outside);
    outside.check(path, Object.assign(checkOfFields(schema, declared), { schema }), declared);
    return declared;
  };

/** A state field starts from the default in the plan, which is the same for all runs. */
function withOneDefault(convert: () => JsonObject): JsonObject {
  const declared = convert();
  if (JSON.stringify(declared) === JSON.stringify(convert())) return declared;
  throw new Unusable('The default of a state field must be the same each time. Write the value with "set".');
}

const reducer = keys({ reduce: code });

const nameOf = (key: unknown): string => String(key).replace(/\?$/, "");

const stateFields: Rewrite = (fields, path, outside) => {
  const totals: Total[] = [];
  const stateField: Rewrite = (value, at) => {
    const { type, ...rest } = (isSchema(value) ? { type: value } : Object(value)) as Keys;
    if (!isSchema(type)) return plainFields(reducer(value, at, outside), at, outside);
    const name = nameOf(at.at(-1));
    const declared = converted(() => withOneDefault(() => fieldOf(type)), at, outside);
    const check = checkOfWrite(type, rest.reduce, declared);
    if (check) outside.check([...path, name], check, declared);
    if (addsUp(rest.reduce)) totals.push({ name, schema: type, declared });
    return { ...declared, ...(reducer(rest, at, outside) as Keys) };
  };
  const written = each(stateField)(fields, path, outside);
  const declared = Object.fromEntries(totals.map((total) => [total.name, total.declared]));
  if (totals.length > 0) outside.check(path, checkOfTotals(totals), declared);
  return written;
};

const state: Rewrite = (value, path, outside) => {
  if (!isSchema(value)) return stateFields(value, path, outside);
  const declared = converted(() => withOneDefault(() => fieldsOf(value)), path, outside);
  const names = Object.keys(declared).map(nameOf);
  for (const [key, field] of Object.entries(declared))
    outside.check([...path, nameOf(key)], checkOfMember(value, nameOf(key), names), field);
  outside.check(path, checkOfState(value, declared), declared);
  return declared;
};

const node: Rewrite = (value, path, outside) => nodeKeys(value, path, outside);
const nodeKeys: Rewrite = keys({
  run: code,
  output: fields(false),
  form: fields(false),
  file: child,
  each: node,
  nodes: each(node),
});

const toolKeys = keys({ run: code, input: fields(true), graph: child });
const tool: Rewrite = (value, path, outside) => {
  if (typeof value === "function" || isTool(value)) return { run: code(value, [...path, "run"], outside) };
  const entry = isAiSdkTool(value) ? { ...entryKeysOf(value), run: value } : value;
  // In the plan, tests and diagrams know of it too.
  const { run } = Object(entry);
  const isAlwaysAsked = isAiSdkTool(run) && Reflect.get(run, "needsApproval") === true;
  return toolKeys(isAlwaysAsked ? { ...(entry as Keys), approve: true } : entry, path, outside);
};

/** Those of ours that were written beside an AI SDK tool's own, as in `{ ...weather, writes: "seen" }`. */
const entryKeysOf = (given: object): Keys =>
  Object.fromEntries(Object.entries(given).filter(([key]) => ["with", "writes", "max_chars"].includes(key)));

const graphKeys = keys({
  input: fields(false),
  output: fields(false),
  state,
  tools: each(tool),
  nodes: each(node),
  finally: node,
});

export function asFile({ definition }: DefinedGraph, path: KeyPath, outside: Outside): object {
  return { graph: 1, ...(graphKeys(definition, path, outside) as Keys) };
}
