import { GraphError } from "@graph/spec/errors";
import { type JsonSchema, toJson } from "@graph/spec/json";
import { compileSchema } from "@graph/spec/plan";
import { mutableCopy } from "../mutable-copy.ts";

/** A plugin's `config` with its defaults filled in. Throws `invalid-config` for a key that is wrong or unknown. */
export function checkConfig<Settings>(
  plugin: string,
  config: unknown,
  properties: Record<string, JsonSchema>,
  required: string[] = [],
): Settings {
  const conform = compileSchema({ type: "object", properties, required, additionalProperties: false });
  const { value, problems } = conform(toJson(config ?? {}, `The config of the ${plugin} plugin`));
  if (problems.length === 0) return mutableCopy(value) as Settings;
  throw new GraphError(
    "invalid-config",
    `The config of the ${plugin} plugin is wrong. ${problems.join(" ")}`,
  );
}
