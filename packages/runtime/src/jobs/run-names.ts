import type { RunNames } from "../extensions/provider.ts";
import type { Services } from "./services.ts";

export const namesOf = ({ run }: Pick<Services, "run">): RunNames => ({
  id: run.id,
  namespace: run.setting.namespace,
});

/** The environment of a program that the run starts. */
export function programVariables(services: Services): Record<string, string | undefined> {
  const { id, namespace } = namesOf(services);
  return { ...services.environment.variables, GRAPH_RUN_ID: id, GRAPH_RUN_NAMESPACE: namespace };
}
