import type { Media } from "@graph/runtime";
import type { Json, JsonObject, JsonSchema } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { isSecretField, parseExactJson } from "@graph/spec/json";
import { alternativesOf, isMedia, isMediaSchema, mediaIn } from "@graph/spec/plan";

export interface FormField {
  name: string;
  kind: "text" | "number" | "choice" | "lines" | "json" | "file" | "files";
  isRequired: boolean;
  /** Of a choice. What a form holds for one is its position. */
  options: readonly Json[];
  schema: JsonSchema;
}

/** What has been typed, by field. */
export type Drafts = ReadonlyMap<string, string>;

function kindOf(schema: JsonSchema): FormField["kind"] {
  const [only, other] = alternativesOf(schema).filter(({ type }) => type !== "null");
  if (isMediaSchema(schema) || (isMediaSchema(only) && !other)) return "file";
  if (isMediaSchema(schema.items)) return "files";
  const [type, another] = [schema.type ?? []].flat().filter((each) => each !== "null");
  if (another) return "json";
  if (schema.enum || type === "boolean") return "choice";
  if (type === "string") return "text";
  if (type === "number" || type === "integer") return "number";
  return type === "array" && (schema.items as JsonSchema | undefined)?.type === "string" ? "lines" : "json";
}

export function fieldsOf({ properties = {}, required = [] }: JsonSchema): FormField[] {
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    kind: kindOf(schema),
    isRequired: required.includes(name) && schema.default === undefined,
    options: (schema.enum as Json[] | undefined) ?? [true, false],
    schema,
  }));
}

/** Variables have values and no schema, so each field takes the kind of its value. */
export function schemaOfValues(values: JsonObject): JsonSchema {
  const schemaOf = (value: Json): JsonSchema =>
    typeof value === "object" ? { default: value } : ({ type: typeof value, default: value } as JsonSchema);
  return {
    properties: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, schemaOf(value)])),
  };
}

/** The text that `readFields` takes for a value. */
export function draftOf({ kind, options }: FormField, value: Json | undefined): string {
  if (value === undefined || (value === null && kind !== "json")) return "";
  if (kind === "choice") {
    const position = options.findIndex((each) => JSON.stringify(each) === JSON.stringify(value));
    return position < 0 ? "" : String(position);
  }
  if (kind === "file" || kind === "files") {
    const files = mediaIn(value);
    return files.length === 0 ? "" : JSON.stringify(kind === "file" ? files[0] : value);
  }
  if (kind === "lines" && Array.isArray(value)) return value.join("\n");
  return kind === "text" && typeof value === "string" ? value : JSON.stringify(value);
}

/** The files in the text of a field for media. */
export function filesIn(text: string): Media[] {
  try {
    return [JSON.parse(text)].flat().filter(isMedia);
  } catch {
    // It is empty, or was typed when the field had another type.
    return [];
  }
}

function readField({ kind, options, schema }: FormField, text: string): Json {
  if (kind === "text") return text;
  if (kind === "files") return filesIn(text);
  if (kind === "choice") return options[Number(text)] ?? null;
  if (kind === "lines") return text.split(/\r?\n/).filter((line) => line.trim() !== "");
  if (kind === "number") {
    const number = Number(text);
    // `Number` also reads 0x10 as 16.
    if (!Number.isFinite(number) || /[box]/i.test(text)) throw new Error("Give a number, such as 12 or 0.5.");
    if (Number.isInteger(number) && !Number.isSafeInteger(number))
      throw new Error("This number is too large to be kept exactly.");
    return number;
  }
  try {
    return parseExactJson(text, "This field");
  } catch (error) {
    if (GraphError.is(error)) throw error;
    // A field of any type takes plain text too.
    if (schema.type === undefined && !/^\s*[[{]/.test(text)) return text;
    throw new Error(`This is not JSON: ${(error as Error).message}`);
  }
}

/** Whether what is typed in a field may be a secret, going by the field or by a key in its JSON. */
export function holdsSecret({ name, kind, schema }: FormField, text: string): boolean {
  const keys = kind === "json" ? (text.match(/[\w-]+/g) ?? []) : [];
  return isSecretField(name, schema) || keys.some((key) => isSecretField(key));
}

/**
 * Turns text into values, and leaves out empty fields. Whether the values fit is for the server to say.
 * With `needed`, the other required fields stand in nobody's way: they are left out unless they can be read.
 */
export function readFields(
  fields: FormField[],
  drafts: Drafts,
  needed?: readonly string[],
): { value: JsonObject; errors: Drafts } {
  const entries: [string, Json][] = [];
  const errors = new Map<string, string>();
  for (const field of fields) {
    const text = drafts.get(field.name) ?? "";
    const isEmpty = (field.kind === "text" ? text : text.trim()) === "";
    const isSpared = field.isRequired && needed?.includes(field.name) === false;
    if (isSpared && isEmpty) continue;
    try {
      if (!isEmpty || (field.isRequired && (field.kind === "lines" || field.kind === "files")))
        entries.push([field.name, readField(field, text)]);
      else if (field.isRequired) errors.set(field.name, "This is required.");
    } catch (error) {
      if (!isSpared) errors.set(field.name, (error as Error).message);
    }
  }
  return { value: Object.fromEntries(entries), errors };
}
