import { isObject, mapValues } from "@graph/spec/json";
import { INLINE } from "../code.ts";
import type { StandardSchema } from "../extensions/tool.ts";
import { isAiSdkTool } from "../tools/given.ts";
import { type DefinedGraph, isDefined } from "./defined.ts";
import { type KeyPath, placeOf } from "./key-lines.ts";
import { fieldOf, fieldsOf, isSchema, Unusable } from "./schema-fields.ts";

// Writes a definition as the file that it stands for. Whatever is not expected is left as it is, for the checker.

/** Takes what a file cannot hold. Each is named by its place, which stays the same when the graph is edited. */
export interface Outside {
  code(name: string, code: unknown): void;
  schema(name: string, schema: StandardSchema): void;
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

const code: Rewrite = (value, path, outside) => {
  if (typeof value !== "function" && !isAiSdkTool(value)) return value;
  // A reference has neither spaces nor a second #.
  const name = placeOf(path).replace(/[\s#%]/g, encodeURIComponent);
  outside.code(name, value);
  return `${INLINE}#${name}`;
};

const child: Rewrite = (value, path, outside) => (isDefined(value) ? outside.child(value, path) : value);

function converted(convert: () => object, path: KeyPath, outside: Outside): object {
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
  (value, path, outside) =>
    isSchema(value)
      ? converted(() => fieldsOf(value, mayConvert), path, outside)
      : plainFields(value, path, outside);

const stateField: Rewrite = (value, path, outside) => {
  const long = (isSchema(value) ? { type: value } : value) as Keys;
  if (!isObject(long) || !isSchema(long.type))
    return plainFields(keys({ reduce: code })(value, path, outside), path, outside);
  const { type, ...rest } = long;
  return {
    ...converted(() => fieldOf(type), path, outside),
    ...(keys({ reduce: code })(rest, path, outside) as Keys),
  };
};

const state: Rewrite = (value, path, outside) =>
  isSchema(value) ? fields(false)(value, path, outside) : each(stateField)(value, path, outside);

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
  if (typeof value === "function") return { run: code(value, [...path, "run"], outside) };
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
