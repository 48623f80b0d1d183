import type { Json, JsonObject } from "../json/values.ts";
import type { Plan } from "../plan/plan.ts";

type Common = {
  /** Its strings are templates. */
  input?: Json;
  namespace: string;
};

export type CronTrigger = Common & { cron: string; timezone: string; overlap: "skip" | "allow" };
export type WebhookTrigger = Common & { webhook: string; secretEnv: string; oncePer: "delivery" | "body" };
export type Trigger = CronTrigger | WebhookTrigger;

/**
 * A checked graph's triggers. They are among its settings and not in its plan, so a stored run, a graph that calls
 * this one and generated code know nothing of them.
 */
export function triggersOf(graph: { plan?: Plan; settings?: JsonObject } | undefined): Trigger[] {
  // Another format's settings may be whatever its file says.
  if (graph?.plan?.format !== undefined) return [];
  return (graph?.settings?.triggers ?? []) as Trigger[];
}

/** The variables that hold the secrets of a graph's webhooks. */
export function secretNamesOf(graph: Parameters<typeof triggersOf>[0]): string[] {
  return triggersOf(graph).flatMap((trigger) => ("webhook" in trigger ? trigger.secretEnv : []));
}
