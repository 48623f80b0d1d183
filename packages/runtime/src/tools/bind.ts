import { GraphError, messageOf } from "@graph/spec/errors";
import { isObject, type Json, type JsonObject, type JsonSchema, refuseMarks, sizeOf } from "@graph/spec/json";
import {
  type Conformer,
  compileCondition,
  compileSchema,
  compileValue,
  type Evaluator,
  ownCheckOf,
  type Scope,
  type ToolEntry,
} from "@graph/spec/plan";
import type { InlineCheck } from "../code.ts";
import type { ToolResultEvent } from "../events.ts";
import type { StandardSchema, Tool } from "../extensions/tool.ts";
import { mutableCopy } from "../mutable-copy.ts";
import { withNames } from "../scheduler/scope.ts";
import type { Environment } from "../secrets/environment.ts";
import type { CallContext } from "./call-context.ts";
import { problemsOf } from "./issues.ts";
import { refuseStrayKeys } from "./stray-keys.ts";

/** A tool with what the graph says about it. */
export interface BoundTool {
  /** As the graph writes it: `alias` or `alias.tool`. */
  name: string;
  description: string;
  /** Without the arguments that the graph fixes. */
  input: JsonSchema;
  /** The arguments that the graph fixes, with `${NAME}` left as it is. */
  fixed(scope: Scope): Json;
  /** Adds the fixed arguments and checks them all. Throws `invalid-arguments`. */
  complete(args: Json, scope: Scope): Promise<unknown>;
  needsApproval(args: Json, scope: Scope): boolean;
  /** The tool's own say on whether a person must approve. It gets the arguments that `complete` gave. */
  asksFirst?: Adapted["asksFirst"];
  /** The scheduler runs it, and `run` does nothing. */
  isGraph?: boolean;
  run: Tool["run"];
}

/** What a tool that was made for another library brings along. */
export interface Adapted {
  /** It holds even if the graph gives the tool an `input`, since the tool's code expects what this gives. */
  schema: StandardSchema | undefined;
  asksFirst?(args: unknown, context: CallContext): Promise<boolean>;
  /** For a tool that sends its arguments on in another shape, as with media. Its own `input` is checked against this. */
  asSent?(args: Json): Json;
}

export const ADAPTED: unique symbol = Symbol("adapted");

export const isStandard = (input: object): input is StandardSchema => "~standard" in input;

export function jsonSchemaOf(name: string, input: Tool["input"]): JsonSchema {
  if (!isStandard(input)) return input as JsonSchema;
  const { $schema: _dialect, ...schema } =
    input["~standard"].jsonSchema?.input({ target: "draft-2020-12" }) ?? {};
  if (schema.type !== undefined) return schema;
  throw new GraphError(
    "invalid-tool",
    `The input of the tool "${name}" cannot give a JSON Schema of an object. Pass a JSON Schema.`,
  );
}

function without(schema: JsonSchema, hidden: string[]): JsonSchema {
  if (hidden.length === 0 || !schema.properties) return schema;
  const properties = Object.fromEntries(
    Object.entries(schema.properties).filter(([key]) => !hidden.includes(key)),
  );
  return { ...schema, properties, required: (schema.required ?? []).filter((key) => !hidden.includes(key)) };
}

/** A program or a server describes its own tools, and nothing has checked what it said. */
function blamingSchema<T>(name: string, use: () => T): T {
  try {
    return use();
  } catch (error) {
    if (GraphError.is(error)) throw error;
    const [cause] = messageOf(error).split("\n");
    const advice = 'Correct it, or give the tool an "input" in the graph.';
    throw new GraphError(
      "invalid-tool",
      `The input of the tool "${name}" is not a valid JSON Schema (${cause}). ${advice}`,
    );
  }
}

export function bindTool(
  name: string,
  tool: Tool & { [ADAPTED]?: Adapted },
  entry: ToolEntry,
  environment: Environment,
): BoundTool {
  refuseStrayKeys(name, tool);
  const input = (ownCheckOf(entry.input) as InlineCheck | undefined)?.schema ??
    entry.input ??
    tool.input ?? { type: "object" };
  const schema = jsonSchemaOf(name, input);
  sizeOf(schema, `The input schema of the tool "${name}"`);
  const visible = blamingSchema(name, () => without(schema, Object.keys(entry.with ?? {})));
  const compiled = blamingSchema(name, () => compileSchema(visible));
  const conform: Conformer = (args) => blamingSchema(name, () => compiled(args));
  const fixed = compileValue(entry.with ?? {}, (text) => environment.expand(text)) as Evaluator<JsonObject>;
  const approve =
    typeof entry.approve === "string" ? compileCondition(entry.approve) : () => entry.approve === true;
  const refuse = (problems: readonly string[]): GraphError =>
    new GraphError("invalid-arguments", `The arguments for "${name}" are wrong. ${problems.join(" ")}`);

  return {
    name,
    description: entry.description ?? tool.description ?? "",
    input: visible,
    fixed: compileValue(entry.with ?? {}),
    run: (args, context) => tool.run(args, context),
    asksFirst: tool[ADAPTED]?.asksFirst,
    // The condition must see what the tool will get, defaults included.
    needsApproval: (args, scope) =>
      approve(withNames(scope, { tool: () => name, args: () => conform(args).value })),

    async complete(args, scope) {
      if (!isObject(args)) throw refuse(["They must be a JSON object."]);
      try {
        refuseMarks(args, "The call was not made");
      } catch (error) {
        throw refuse([messageOf(error)]);
      }
      const overrides = fixed(scope);
      const given = Object.fromEntries(
        Object.entries(args).filter(([key]) => !Object.hasOwn(overrides, key)),
      );
      const { value, problems: asGiven } = conform(given);
      const asSent = input === tool.input ? tool[ADAPTED]?.asSent : undefined;
      const problems = asSent && asGiven.length > 0 ? conform(asSent(given)).problems : asGiven;
      const all = mutableCopy({ ...(value as JsonObject), ...overrides });
      if (!isStandard(input) && problems.length > 0) throw refuse(problems);
      let checked: unknown = all;
      for (const schema of new Set([input, tool[ADAPTED]?.schema])) {
        if (!schema || !isStandard(schema)) continue;
        const result = await schema["~standard"].validate(checked);
        if (result.issues) throw refuse(problemsOf(result.issues));
        checked = result.value;
      }
      return checked;
    },
  };
}

export type ToolOutcome = Pick<ToolResultEvent, "value" | "attachments" | "writes" | "remembered" | "error">;
