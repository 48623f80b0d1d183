import { dereference, format, type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import { GraphError } from "../errors/graph-error.ts";
import { canonicalJson } from "../json/canonical.ts";
import { isList, isObject, type Json, type JsonSchema } from "../json/values.ts";
import { type Allowance, compileBacktracking } from "./backtracking.ts";
import { arePatternsLoaded, compileLoadedPattern } from "./lazy-pattern.ts";

// The library, with the keywords restated that could keep it busy for hours: it matches patterns by
// backtracking, compares every two items for `uniqueItems`, and follows `$ref` as often as it is told to.

type Test = (text: string) => boolean;

/** What the restated keywords need to know of a value. */
interface Survey {
  parts: number;
  keys: Set<string>;
  longLists: unknown[][];
}

const HOLD_DATA = new Set(["const", "enum", "default", "examples", "dependentRequired"]);
const HOLD_SCHEMAS = /^(properties|patternProperties|\$defs|definitions|dependentSchemas|dependencies)$/;
const LONGEST_COMPARED_LIST = 100;
const SPARE_STEPS = 50_000;
const PATTERN = "graph:pattern:";
const BACKTRACKING_STEPS = 20_000_000;
const URL_FORMAT = "graph:url";
const isUrl: Test = (text) => /^(https?|ftp):\/\/[^\s/?#]\S*$/i.test(text);

function schemasIn(part: unknown, found: Schema[] = []): Schema[] {
  if (isList(part)) for (const item of part) schemasIn(item, found);
  if (!isObject(part)) return found;
  found.push(part as Schema);
  for (const [key, inner] of Object.entries(part)) {
    if (HOLD_DATA.has(key)) continue;
    schemasIn(HOLD_SCHEMAS.test(key) && isObject(inner) ? Object.values(inner) : inner, found);
  }
  return found;
}

/** RE2 is only the faster way: where both read a pattern, they agree. */
function testOf(pattern: string, allowance: Allowance): Test {
  try {
    if (arePatternsLoaded()) return compileLoadedPattern(pattern, false, true);
  } catch {
    // It has lookaround, a backreference or a high count.
  }
  return compileBacktracking(pattern, allowance) ?? (() => unreadable(pattern));
}

/** To pass such a pattern over would let in what the schema forbids. Values that never meet it are not held up. */
function unreadable(pattern: string): never {
  throw new GraphError(
    "invalid-pattern",
    `The schema's pattern ${pattern} is neither JavaScript's nor RE2's, so no text can be checked against it. Correct it, or give the tool an "input" in the graph.`,
  );
}

function add(schema: Schema, rule: Schema): void {
  schema.allOf = [...(schema.allOf ?? []), rule];
}

/** The library's table of formats is its one way to run our code on a text. */
function restateAsFormat(schema: Schema, name: string, test: Test, formats: Map<string, Test>): void {
  formats.set(name, test);
  add(schema, { format: name });
}

/** As `properties`, for the keys that the value has. */
function restatePatternProperties(schema: Schema, allowance: Allowance): (survey: Survey) => void {
  const { properties = {}, patternProperties = {} } = schema;
  const rules = Object.entries(patternProperties).map(([key, rule]) => ({
    test: testOf(key, allowance),
    rule,
  }));
  delete schema.patternProperties;
  return ({ keys }) => {
    const all = Object.assign(Object.create(null), properties);
    for (const key of keys)
      for (const { test, rule } of rules)
        if (test(key)) all[key] = key in all ? { allOf: [all[key], rule] } : rule;
    schema.properties = all;
  };
}

/** A long list must be none of those in the value that repeat an item. */
function restateUniqueItems(schema: Schema): (survey: Survey) => void {
  const repeating: Schema = {};
  const rule = `{ "if": { "maxItems": ${LONGEST_COMPARED_LIST} }, "then": { "uniqueItems": true } }`;
  delete schema.uniqueItems;
  add(schema, { allOf: [{ allOf: [{ ...JSON.parse(rule), else: { not: repeating } }] }] });
  return ({ longLists }) => {
    const lists = longLists.filter((list) => new Set((list as Json[]).map(canonicalJson)).size < list.length);
    // The library writes them all into a message at each miss.
    repeating.enum = Object.assign(lists, { toJSON: () => [] });
  };
}

/** A restated keyword's error, as that of the keyword that was written. */
function asWritten(unit: OutputUnit): OutputUnit[] {
  const { keyword, keywordLocation, error } = unit;
  if (keyword === "format" && error.includes(`"${PATTERN}`)) {
    const pattern = error.slice(error.indexOf(PATTERN) + PATTERN.length, -2);
    return [{ ...unit, error: `String does not match the pattern ${pattern}.` }];
  }
  if (keyword === "format") return [{ ...unit, error: error.replace(URL_FORMAT, "url") }];
  if (!/allOf\/0\/allOf\/0\/(if|else\/not)$/.test(keywordLocation)) return [unit];
  return keyword === "if" ? [] : [{ ...unit, error: "Duplicate items." }];
}

/** The library tests for a field with `in`, which would find `constructor` on every object. */
function withoutPrototypes(value: Json, survey: Survey): unknown {
  survey.parts++;
  if (isList(value)) {
    const list = value.map((item) => withoutPrototypes(item, survey));
    if (list.length > LONGEST_COMPARED_LIST) survey.longLists.push(list);
    return list;
  }
  if (!isObject(value)) return value;
  const bare = Object.create(null);
  for (const key of Object.keys(value)) {
    survey.keys.add(key);
    bare[key] = withoutPrototypes(value[key] as Json, survey);
  }
  return bare;
}

/** Gives the ways in which a value misses the schema. */
export function createValidator(given: JsonSchema): (value: Json) => OutputUnit[] {
  const root = JSON.parse(JSON.stringify(given)) as Schema;
  const schemas = schemasIn(root);
  const lookup = dereference(root);
  const formats = new Map<string, Test>();
  const preparations: ((survey: Survey) => void)[] = [];
  const tooCostly = new GraphError(
    "too-large",
    'The schema\'s "$ref"s repeat too often to check a value against it. Simplify the schema.',
  );
  let stepsLeft = 0;
  const allowance: Allowance = { steps: 0 };

  for (const schema of schemas) {
    const { pattern, type } = schema;
    if (schema.uniqueItems) preparations.push(restateUniqueItems(schema));
    // It would take `constructor` for one of its formats.
    if (typeof schema.format === "string" && schema.format in {}) delete schema.format;
    // The library reads `type` once whenever it applies a schema.
    const get = (): unknown => {
      if (stepsLeft-- < 0) throw tooCostly;
      return type;
    };
    Object.defineProperty(schema, "type", { get, enumerable: false });
    delete schema.pattern;
    if (typeof pattern === "string") {
      const name = PATTERN + pattern;
      restateAsFormat(schema, name, formats.get(name) ?? testOf(pattern, allowance), formats);
    }
    if (schema.patternProperties) preparations.push(restatePatternProperties(schema, allowance));
    if (schema.format !== "url") continue;
    delete schema.format;
    restateAsFormat(schema, URL_FORMAT, isUrl, formats);
  }

  return (value) => {
    const survey: Survey = { parts: 0, keys: new Set(), longLists: [] };
    const instance = withoutPrototypes(value, survey);
    allowance.steps = BACKTRACKING_STEPS;
    for (const prepare of preparations) prepare(survey);
    // Without `$ref`, each schema meets each part, or its key, once at most.
    stepsLeft = SPARE_STEPS + 4 * schemas.length * survey.parts;
    for (const [name, test] of formats) format[name] = test;
    try {
      // The library copies its errors at each level, and overflows the stack with very many.
      const stopsAtFirst = survey.parts > 10_000;
      return validate(instance, root, "2020-12", lookup, stopsAtFirst).errors.flatMap(asWritten);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      throw new GraphError(
        "too-large",
        'The value is too large to check against its schema, or the schema\'s "$ref"s lead in a circle.',
      );
    } finally {
      for (const name of formats.keys()) delete format[name];
    }
  };
}
