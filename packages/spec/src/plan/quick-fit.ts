import { getOwn, isList, isObject, type Json, type JsonSchema } from "../json/values.ts";

type Test = (value: Json) => boolean;

const ANNOTATIONS = ["description", "title", "default", "examples"];
const KNOWN = new Set([
  ...ANNOTATIONS,
  "type",
  "enum",
  "items",
  "properties",
  "required",
  "additionalProperties",
]);

const always: Test = () => true;
const never: Test = () => false;

const TYPES: Readonly<Record<string, Test>> = {
  string: (value) => typeof value === "string",
  number: (value) => typeof value === "number",
  integer: Number.isInteger,
  boolean: (value) => typeof value === "boolean",
  null: (value) => value === null,
  array: isList,
  object: isObject,
};

/**
 * Whether a value surely fits as it is, with no default to fill in. False only means that the validator must
 * look: it costs more than a whole node does, and the fields of most graphs need just these few keywords.
 */
export function quickFit(schema: JsonSchema | boolean): Test {
  if (!isObject(schema)) return schema === true ? always : never;
  const { type, enum: options, items, properties, required, additionalProperties }: JsonSchema = schema;
  if (!Object.keys(schema).every((keyword) => KNOWN.has(keyword))) return never;

  const tests: Test[] = [];
  if (type !== undefined) tests.push(anyOf([type].flat().map((name) => getOwn(TYPES, name) ?? never)));
  if (options !== undefined) tests.push((value) => options.includes(value));
  if (items !== undefined) tests.push(itemsFit(items));
  if (properties || required || additionalProperties !== undefined) tests.push(fieldsFit(schema));
  return tests.length === 0 ? always : tests.reduce((a, b) => (value) => a(value) && b(value));
}

function anyOf(tests: Test[]): Test {
  return tests.length === 0 ? never : tests.reduce((a, b) => (value) => a(value) || b(value));
}

function itemsFit(items: JsonSchema): Test {
  const fits = quickFit(items);
  return (value) => !isList(value) || value.every(fits);
}

function fieldsFit({ properties = {}, required = [], additionalProperties = true }: JsonSchema): Test {
  const declared = Object.entries(properties);
  const needed = [
    ...required,
    ...declared.flatMap(([name, field]) => (field.default === undefined ? [] : name)),
  ];
  const tests = new Map(
    declared.map(([name, field]): [string, Test] => {
      const fits = quickFit(field);
      // A null in an optional field may have to be dropped.
      return [name, required.includes(name) ? fits : (value) => value !== null && fits(value)];
    }),
  );
  const otherFits = quickFit(additionalProperties);
  return (value) => {
    if (!isObject(value)) return true;
    for (const name of needed) if (!Object.hasOwn(value, name)) return false;
    for (const name of Object.keys(value))
      if (!(tests.get(name) ?? otherFits)(value[name] as Json)) return false;
    return true;
  };
}
