import { dereference, type Schema } from "@cfworker/json-schema";
import { describeValue } from "../errors/describe.ts";
import { GraphError } from "../errors/graph-error.ts";
import type { Json, JsonSchema } from "../json/values.ts";
import { compileBacktracking, type StepBudget } from "../pattern/backtracking.ts";
import { arePatternsLoaded, compileLoadedPattern } from "../pattern/lazy.ts";
import { allOf, always, type Check, type Compiler } from "./check.ts";
import { attempt, LOGIC_KEYWORDS } from "./logic-keywords.ts";
import { isMedia, isMediaSchema } from "./media.ts";
import { PART_KEYWORDS } from "./part-keywords.ts";
import { Report } from "./report.ts";
import { isAmong, VALUE_KEYWORDS } from "./value-keywords.ts";

// Schemas come from MCP servers and values from models, so no pair of them may keep a process busy. The validators
// that need no `eval` run patterns on JavaScript's backtracking engine and cannot be stopped, so the keywords are
// ours. The library resolves references and knows the formats.

const KEYWORDS = Object.entries({ ...VALUE_KEYWORDS, ...LOGIC_KEYWORDS, ...PART_KEYWORDS });
const BACKTRACKING_STEPS = 20_000_000;
const SPARE_STEPS = 50_000;
const NO_PROBLEMS: readonly string[] = [];

const never: Check = (_value, report) => report?.add("is not allowed.") ?? false;

/** Checks values against a JSON Schema of any draft from 4 to 2020-12, apart from `$dynamicRef`. */
export class Validator implements Compiler {
  readonly #root: Schema;
  readonly #check: Check;
  #schemasByUri: Record<string, Schema | boolean> | undefined;
  readonly #targets = new Map<Schema | boolean, Check>();
  readonly #patterns = new Map<string, (text: string) => boolean>();
  readonly #backtracking: StepBudget = { steps: 0 };
  #schemaCount = 0;

  // Of the value that is being checked.
  #value: Json = null;
  #partCount: number | undefined;
  #steps = 0;
  /** The outermost schema with `$recursiveAnchor` among those that are being applied. */
  #anchor: Schema | undefined;

  constructor(schema: JsonSchema) {
    // `dereference` writes to the schema that it is given.
    this.#root = JSON.parse(JSON.stringify(schema));
    this.#check = this.compile(this.#root);
  }

  /** A sentence for each way in which the value misses the schema, or cannot be checked against it. */
  problemsOf(value: Json): readonly string[] {
    try {
      if (this.#run(value)) return NO_PROBLEMS;
      const report = new Report();
      this.#run(value, report);
      return [...report.problems];
    } catch (error) {
      if (GraphError.is(error)) return [error.message];
      if (!(error instanceof RangeError)) throw error;
      return [
        'The value is too large to check against its schema, or the schema\'s "$ref"s lead in a circle.',
      ];
    } finally {
      this.#value = null;
    }
  }

  readonly compile = (schema: Schema | boolean): Check => {
    if (typeof schema !== "object" || schema === null) return schema === false ? never : always;
    this.#schemaCount++;
    if (isMediaSchema(schema as JsonSchema)) return this.#media(schema);
    // Many generators write null for a keyword that they do not set. Only for `const` is it a value.
    const checks = schema.const === undefined ? [] : [isAmong([schema.const])];
    for (const [name, keyword] of KEYWORDS)
      if (keyword && schema[name] !== undefined && schema[name] !== null)
        checks.push(keyword(schema[name], schema, this));
    const check = schema.$recursiveAnchor ? this.#anchored(schema, allOf(checks)) : allOf(checks);
    const tracksEvaluated = "unevaluatedProperties" in schema || "unevaluatedItems" in schema;
    return (value, report, evaluated) => {
      if (++this.#steps > SPARE_STEPS) this.#checkSteps();
      if (tracksEvaluated) return attempt(check, value, report, evaluated ?? new Set());
      return check(value, report, evaluated);
    };
  };

  /** One sentence, where the keywords would give one for each of its fields. */
  #media({ format: _format, ...keywords }: Schema): Check {
    const check = this.compile(keywords);
    return (value, report, evaluated) =>
      isMedia(value) || (value === null && [keywords.type].flat().includes("null"))
        ? check(value, report, evaluated)
        : (report?.add(`must be a media value, as media.put() gives, but is ${describeValue(value)}.`) ??
          false);
  }

  /** The target is compiled when it is first needed, since it may hold the reference itself. */
  follow(schema: Schema): Check {
    let check: Check | undefined;
    return (value, report, evaluated) => {
      check ??= this.#checkOf(this.#targetOf(schema, "$ref"));
      return check(value, report, evaluated);
    };
  }

  recurse(schema: Schema): Check {
    return (value, report, evaluated) => {
      const target = this.#targetOf(schema, "$recursiveRef");
      const anchor = typeof target === "object" && target.$recursiveAnchor ? this.#anchor : undefined;
      return this.#checkOf(anchor ?? target)(value, report, evaluated);
    };
  }

  /** The pattern is compiled when it is first needed, by which time RE2 is loaded. */
  readonly pattern = (source: string): ((text: string) => boolean) => {
    return (text) => {
      const matches = this.#patterns.get(source) ?? compileSchemaPattern(source, this.#backtracking);
      this.#patterns.set(source, matches);
      return matches(text);
    };
  };

  #run(value: Json, report?: Report): boolean {
    this.#value = value;
    this.#partCount = undefined;
    this.#steps = 0;
    this.#anchor = undefined;
    this.#backtracking.steps = BACKTRACKING_STEPS;
    return this.#check(value, report);
  }

  /** Without `$ref`, a schema meets each part of the value, or its key, once or twice. */
  #checkSteps(): void {
    this.#partCount ??= countParts(this.#value);
    if (this.#steps <= SPARE_STEPS + 4 * this.#schemaCount * this.#partCount) return;
    throw new GraphError(
      "too-large",
      'The schema\'s "$ref"s repeat too often to check a value against it. Simplify the schema.',
    );
  }

  #anchored(schema: Schema, check: Check): Check {
    return (value, report, evaluated) => {
      const outer = this.#anchor;
      this.#anchor ??= schema;
      const fits = check(value, report, evaluated);
      this.#anchor = outer;
      return fits;
    };
  }

  #targetOf(schema: Schema, keyword: "$ref" | "$recursiveRef"): Schema | boolean {
    this.#schemasByUri ??= dereference(this.#root);
    const uri = keyword === "$ref" ? schema.__absolute_ref__ : schema.__absolute_recursive_ref__;
    const target = this.#schemasByUri[uri ?? ""];
    if (target === undefined) throw new Error(`it has nothing at the "${keyword}" ${schema[keyword]}`);
    return target;
  }

  #checkOf(target: Schema | boolean): Check {
    const check = this.#targets.get(target) ?? this.compile(target);
    this.#targets.set(target, check);
    return check;
  }
}

function countParts(value: Json): number {
  if (typeof value !== "object" || value === null) return 1;
  return Object.values(value).reduce<number>((count, part) => count + countParts(part), 1);
}

/** RE2 is only the faster way: where both engines read a pattern, they agree. */
function compileSchemaPattern(source: string, budget: StepBudget): (text: string) => boolean {
  try {
    if (arePatternsLoaded()) return compileLoadedPattern(source, false, true);
  } catch {
    // It has lookaround, a backreference or a high count.
  }
  const matches = compileBacktracking(source, budget);
  if (matches) return matches;
  // To pass the pattern over would let in what the schema forbids.
  throw new GraphError(
    "invalid-pattern",
    `The schema's pattern ${source} is neither JavaScript's nor RE2's, so no text can be checked against it. Correct it, or give the tool an "input" in the graph.`,
  );
}
