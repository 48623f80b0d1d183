import { messageOf } from "@graph/spec/errors";
import {
  canonicalJson,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  toJson,
} from "@graph/spec/json";
import type { OwnCheck } from "@graph/spec/plan";
import type { StandardSchema } from "../extensions/tool.ts";
import { fingerprint } from "../fingerprint.ts";
import { mutableCopy } from "../mutable-copy.ts";
import { isSchema } from "./schema-fields.ts";

// Runs a Standard Schema on a value that fits its JSON Schema, for what that cannot carry, such as a refinement.

type Result = Awaited<ReturnType<StandardSchema["~standard"]["validate"]>>;
type Issue = NonNullable<Result["issues"]>[number];

const keysOf = ({ path = [] }: Issue): string[] =>
  Array.from(path, (step) => String(typeof step === "object" ? step.key : step));

function sentenceOf(issue: Issue): string {
  const path = keysOf(issue).join(".");
  return `${path && `"${path}": `}${issue.message.replace(/\.$/, "")}.`;
}

function checkWith(
  schema: StandardSchema,
  counts: (keys: string[], value: Json) => boolean,
  base?: object,
): OwnCheck {
  return (value) => {
    try {
      const copy = mutableCopy(value);
      const result = schema["~standard"].validate(base ? { ...base, ...(copy as JsonObject) } : copy);
      if ("then" in result) {
        result.then(undefined, () => undefined);
        const problem = "The schema's own check is asynchronous, or it threw. Do such work in a code node.";
        return { value, problems: [problem] };
      }
      if (!result.issues) return { value: toJson(result.value, "What the schema gives"), problems: [] };
      const issues = Array.from(result.issues).filter((issue) => counts(keysOf(issue), value));
      return { value, problems: issues.slice(0, 20).map(sentenceOf) };
    } catch (error) {
      return { value, problems: [messageOf(error)] };
    }
  };
}

/** Whether a required field may be left out is for the plan to say: a form needs only some for each choice. */
export function checkOfFields(schema: StandardSchema, fields: JsonObject): OwnCheck {
  const check = checkWith(
    schema,
    ([name], value) =>
      name === undefined || !Object.hasOwn(fields, name) || Object.hasOwn(value as JsonObject, name),
  );
  if ("choice" in fields || "choice?" in fields) return check;
  // `next` adds the choice, which the schema would drop or refuse.
  return (given) => {
    const { choice, ...rest } = given as JsonObject;
    const { value, problems } = check(rest);
    return { value: choice === undefined ? value : { ...(value as JsonObject), choice }, problems };
  };
}

/** Fits no type. */
const UNKNOWN = Symbol("unknown");

/** For some of an object's `fields`. A rule that relates them to the others is left to `checkOfWhole`. */
function checkOfPart(schema: StandardSchema, fields: readonly string[]): OwnCheck {
  const isWritten = ([name]: string[], value: Json): boolean =>
    name !== undefined && Object.hasOwn(value as JsonObject, name);
  const check = checkWith(schema, isWritten);
  // Such a rule would see the others' defaults. No library runs it while one of them has the wrong type.
  const others = Object.fromEntries(fields.map((name) => [name, UNKNOWN]));
  const checkAlone = checkWith(schema, isWritten, others);
  // While a required field is absent, a schema gives no value, and a change such as `trim` would go unseen.
  // Zod has the schema of each field.
  const { shape = {} } = Object(schema);
  const changed = (part: Json, name: string): Json =>
    isSchema(shape[name]) ? checkWith(shape[name], () => false)(part).value : part;
  return (given) => {
    const { value, problems } = check(given);
    if (problems.length > 0) return checkAlone(given);
    if (value === given) return { value: mapValues(given as JsonObject, changed), problems };
    const written = Object.entries(value ?? {}).filter(([name]) => Object.hasOwn(given as JsonObject, name));
    return { value: Object.fromEntries(written), problems };
  };
}

/** Whether a write through this reducer is only a part of the field's value. */
export const addsUp = (reduce: unknown): boolean =>
  ["append", "merge", "sum", "messages"].includes(reduce as string);

export function checkOfWrite(
  schema: StandardSchema,
  reduce: unknown,
  field: JsonObject,
): OwnCheck | undefined {
  if (!addsUp(reduce)) return checkWith(schema, () => true);
  if (reduce === "append") return checkWith(schema, (keys) => keys.length > 0);
  return reduce === "merge" ? checkOfPart(schema, Object.keys(field.properties ?? {})) : undefined;
}

/** For one of the `fields` of a schema of the whole state. */
export function checkOfMember(schema: StandardSchema, name: string, fields: readonly string[]): OwnCheck {
  const check = checkOfPart(schema, fields);
  return (given) => {
    const { value, problems } = check({ [name]: given });
    return { value: (value as JsonObject)[name] ?? null, problems };
  };
}

/** For a value that was written in parts. Of an object's `required` fields, some may never have been written. */
export function checkOfWhole(schema: StandardSchema, required: readonly Json[]): OwnCheck {
  return checkWith(
    schema,
    ([name], value) => name === undefined || !required.includes(name) || Object.hasOwn(Object(value), name),
  );
}

/** The same for two schemas that take the same values, as far as JSON Schema tells. */
export function signatureOf(declared: Json): string {
  const bare = (part: Json): Json => {
    if (isList(part)) return part.map(bare);
    if (!isObject(part)) return part;
    const isNote = (key: string): boolean =>
      typeof part.type === "string" && ["title", "description", "examples", "default"].includes(key);
    return Object.fromEntries(
      Object.entries(part).flatMap(([key, each]) => (isNote(key) ? [] : [[key, bare(each)]])),
    );
  };
  return fingerprint(canonicalJson(bare(declared)));
}
