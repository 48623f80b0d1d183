import { messageOf } from "@graph/spec/errors";
import { canonicalJson, isList, isObject, type Json, type JsonObject, toJson } from "@graph/spec/json";
import type { OwnCheck } from "@graph/spec/plan";
import type { StandardSchema } from "../extensions/tool.ts";
import { fingerprint } from "../fingerprint.ts";
import { mutableCopy } from "../mutable-copy.ts";

// Runs a Standard Schema on a value that fits its JSON Schema, for what that cannot carry, such as a refinement.

type Result = Awaited<ReturnType<StandardSchema["~standard"]["validate"]>>;
type Issue = NonNullable<Result["issues"]>[number];

const keysOf = ({ path = [] }: Issue): string[] =>
  Array.from(path, (step) => String(typeof step === "object" ? step.key : step));

function sentenceOf(issue: Issue): string {
  const path = keysOf(issue).join(".");
  return `${path && `"${path}": `}${issue.message.replace(/\.$/, "")}.`;
}

function checkWith(schema: StandardSchema, counts: (keys: string[], value: Json) => boolean): OwnCheck {
  return (value) => {
    try {
      const result = schema["~standard"].validate(mutableCopy(value));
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

/** A write through `append`, `merge` or `sum` is a part of the value, so rules on the whole do not apply to it. */
export function checkOfWrite(schema: StandardSchema, reduce: unknown): OwnCheck | undefined {
  if (reduce === "sum" || reduce === "messages") return undefined;
  if (reduce === "append") return checkWith(schema, (keys) => keys.length > 0);
  if (reduce !== "merge") return checkWith(schema, () => true);
  const check = checkWith(
    schema,
    ([name], value) => name !== undefined && Object.hasOwn(value as JsonObject, name),
  );
  return (given) => {
    const { value, problems } = check(given);
    const written = Object.entries(value ?? {}).filter(([name]) => Object.hasOwn(given as JsonObject, name));
    return { value: Object.fromEntries(written), problems };
  };
}

/** For one field of a schema of the whole state. */
export function checkOfMember(schema: StandardSchema, name: string): OwnCheck {
  const check = checkWith(schema, ([first]) => first === name);
  return (given) => {
    const { value, problems } = check({ [name]: given });
    return { value: (value as JsonObject)[name] ?? null, problems };
  };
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
