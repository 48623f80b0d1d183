import type { MockScript } from "@graph/runtime";
import { isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { featuresOf, type Plan } from "@graph/spec/plan";
import type { NodeConfig } from "./graph.ts";
import { dump, entriesOf, member, type PythonValue, str } from "./python/values.ts";

const DIRECTIVES = ["$value", "$error", "$delay_ms"];

export function configsOf({ nodes }: Plan): Map<string, NodeConfig> {
  return new Map(nodes.map((node) => [node.id, featuresOf(node).builtIn?.config as NodeConfig]));
}

/** Scripts every node, so that one without answers gets graph_looper's placeholder and not ours. */
export function readMock(script: JsonObject, plan: Plan): MockScript {
  const entries = entriesOf(script);
  if (!entries) return script;
  const given = new Map(entries);
  const configs = configsOf(plan);
  return Object.fromEntries(
    [...new Set([...configs.keys(), ...given.keys()])].map((id) => {
      const written = given.get(id) ?? [];
      const answers = isList(written) ? written : [written];
      const otherwise = placeholder(id, configs.get(id)?.schema);
      return [id, (answers.length > 0 ? answers : [otherwise]).map((answer) => scripted(answer, otherwise))];
    }),
  );
}

function placeholder(id: string, schema: JsonObject | undefined): PythonValue {
  if (!schema) return `[mock:${id}]`;
  const choice = ["properties", "choice", "enum", "0"].reduce<PythonValue | undefined>(member, schema);
  return choice === undefined ? {} : { choice, reason: "mock provider default" };
}

function scripted(answer: PythonValue, otherwise: PythonValue): Json {
  const keys = isObject(answer) ? Object.keys(answer) : [];
  const hasDirectives = keys.length > 0 && keys.every((key) => DIRECTIVES.includes(key));
  const { $value: value = otherwise, ...rest } = hasDirectives ? (answer as JsonObject) : { $value: answer };
  // An object is the node's data even without a schema, which its text alone would not say.
  return {
    ...rest,
    ...(entriesOf(value) ? { $value: dump(value), $tag: "object" } : { $value: str(value) }),
  };
}
