import { GraphError, messageOf } from "@graph/spec/errors";
import type { JsonSchema } from "@graph/spec/json";
import type { StandardSchema, Tool } from "../../extensions/tool.ts";
import { isStandard } from "../bind.ts";

type Validated = { success: true; value: unknown } | { success: false; error: unknown };

/** What the AI SDK's `jsonSchema()` and `zodSchema()` give. */
interface Wrapped {
  jsonSchema?: JsonSchema | PromiseLike<JsonSchema>;
  validate?(value: unknown): Validated | PromiseLike<Validated>;
}

/** An `inputSchema` as a tool's `input`. It is a Standard Schema, a wrapped one, or a function that gives one. */
export async function inputOf(name: string, given: object): Promise<Tool["input"]> {
  // ArkType's schemas are functions too.
  const schema: object = typeof given === "function" && !("~standard" in given) ? given() : given;
  if (isStandard(schema) && schema["~standard"].jsonSchema) return schema;
  const { jsonSchema, validate } = schema as Wrapped;
  if (!jsonSchema) {
    throw new GraphError(
      "invalid-tool",
      `The "inputSchema" of the tool "${name}" cannot give a JSON Schema. Wrap it in the AI SDK's zodSchema() or jsonSchema().`,
    );
  }
  const { $schema: _dialect, ...plain } = (await jsonSchema) as Record<string, unknown>;
  const described = { type: "object", ...plain };
  if (!validate) return described as JsonSchema;
  const standard: StandardSchema["~standard"] = {
    jsonSchema: { input: () => described },
    async validate(value) {
      const result = await validate(value);
      return result.success ? { value: result.value } : { issues: [{ message: messageOf(result.error) }] };
    },
  };
  return { "~standard": standard };
}
