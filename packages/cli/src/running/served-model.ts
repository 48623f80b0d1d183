import { didYouMean, GraphError } from "@graph/spec/errors";
import { type GraphPlan, splitModel } from "@graph/spec/plan";
import type { RuntimeFlags } from "../flags.ts";
import { extensions } from "./extensions.ts";
import { graphsIn } from "./graphs.ts";

/**
 * A server would refuse each run for a misspelt `--model`, and only its clients would hear. Without `plans`, the
 * graphs are yet to come, and any of them may have it as an alias.
 */
export function checkServedModel(flags: RuntimeFlags & { model?: string }, plans?: GraphPlan[]): void {
  const { model, mock, dryRun, temporal } = flags;
  // Workers have providers of their own.
  if (model === undefined || mock !== undefined || dryRun || temporal) return;
  const aliases = plans?.flatMap(graphsIn).flatMap(({ models }) => Object.keys(models));
  if (aliases?.includes(model) || model.includes("${")) return;
  const [provider, name] = splitModel({ model });
  if (provider === "" && !aliases) return;
  if (provider === "" || name === "") {
    const problem = `--model "${model}" is neither provider/model nor an alias in "models".`;
    throw new GraphError("unknown-model", problem + didYouMean(model, aliases ?? []));
  }
  const known = (extensions().providers ?? []).map((each) => each.name);
  if (!known.includes(provider))
    throw new GraphError(
      "unknown-provider",
      `There is no provider "${provider}".${didYouMean(provider, known)}`,
    );
}
