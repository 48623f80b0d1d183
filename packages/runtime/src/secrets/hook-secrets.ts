import { secretNamesOf } from "@graph/spec/plan";
import { hasUsualName } from "./credentials.ts";

/** A server's option for a start: the `secret_env` of all its webhooks, since any run's command could print one. */
export const HOOK_SECRETS: unique symbol = Symbol.for("graph.hookSecrets");

/** The variables with webhooks' secrets that their names do not give away. Triggers are in no plan, so a run notes these. */
export function hookSecretsOf(graph: Parameters<typeof secretNamesOf>[0], options: object): string[] {
  const others: Iterable<string> = Reflect.get(options, HOOK_SECRETS) ?? [];
  return [...new Set([...secretNamesOf(graph), ...others])].filter((name) => !hasUsualName(name));
}
