import { GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { compileSchema, featuresOf, type PlanNode } from "@graph/spec/plan";

/** Holds a result to the node's `output`, if it has one. */
export function resultCheck(node: PlanNode): (result: Json) => Json {
  const { output } = featuresOf(node);
  if (!output) return (result) => result;
  const conform = compileSchema(output);
  return (result) => {
    const { value, problems } = conform(result);
    if (problems.length === 0) return value;
    throw new GraphError("invalid-output", `The result does not fit "output". ${problems.join(" ")}`);
  };
}
