import type * as v from "valibot";
import type { Json } from "../json/values.ts";
import type { GraphDraft } from "../v1/draft.ts";
import type { Place } from "../v1/place.ts";
import { checkCron, checkTimezone } from "./check-cron.ts";
import { checkTriggerInput } from "./check-input.ts";
import type { triggerShape } from "./shape.ts";
import type { CronTrigger, Trigger, WebhookTrigger } from "./trigger.ts";

type Keys = v.InferOutput<typeof triggerShape>;
type Own<T> = Omit<T, "input" | "namespace">;

const MOST_TRIGGERS = 100;
const OWN_KEYS = { cron: ["timezone", "overlap"], webhook: ["secret_env", "once_per"] } as const;

export async function lowerTriggers(written: readonly Keys[], graph: GraphDraft): Promise<Trigger[]> {
  const list = graph.place.at("triggers");
  if (written.length > MOST_TRIGGERS) {
    list.error("too-large", `A graph may have at most ${MOST_TRIGGERS} triggers.`, { key: true });
    return [];
  }
  const triggers: Trigger[] = [];
  for (const [index, keys] of written.entries()) {
    const place = list.at(index);
    const kind = kindOf(keys, place);
    if (!kind) continue;
    const own = kind === "cron" ? await lowerCron(keys, place) : lowerWebhook(keys, place, triggers);
    const input = (keys.input ?? undefined) as Json | undefined;
    checkTriggerInput(kind, input, place, graph);
    const namespace = String(keys.namespace ?? "default");
    if (!/^[^\p{Cc}\p{Cs}]+$/u.test(namespace) || namespace.length > 256)
      place.at("namespace").error("invalid-trigger", "A namespace is one line of 1 to 256 characters.");
    triggers.push({ ...own, namespace, ...(input !== undefined && { input }) });
  }
  return triggers;
}

function kindOf(keys: Keys, place: Place): "cron" | "webhook" | undefined {
  if (keys.cron === undefined && keys.webhook === undefined) {
    if (!place.damaged) place.error("missing-key", 'A trigger needs "cron" or "webhook".');
    return undefined;
  }
  const [kind, other] =
    keys.cron === undefined ? (["webhook", "cron"] as const) : (["cron", "webhook"] as const);
  if (keys[other] !== undefined) {
    const message = 'A trigger has "cron" or "webhook", and not both. Write two triggers.';
    place.at(other).error("conflicting-keys", message, { key: true });
    return undefined;
  }
  for (const key of OWN_KEYS[other].filter((key) => keys[key] !== undefined))
    place
      .at(key)
      .error("conflicting-keys", `"${key}" is for a trigger with "${other}". Remove it.`, { key: true });
  return kind;
}

async function lowerCron(keys: Keys, place: Place): Promise<Own<CronTrigger>> {
  const { timezone = "UTC", overlap = "skip" } = keys;
  const cron = String(keys.cron).trim().replace(/\s+/g, " ");
  checkTimezone(timezone, place.at("timezone"));
  await checkCron(cron, place.at("cron"));
  return { cron, timezone, overlap };
}

function lowerWebhook(keys: Keys, place: Place, earlier: readonly Trigger[]): Own<WebhookTrigger> {
  const { webhook = "", secret_env: secretEnv, once_per: oncePer = "delivery" } = keys;
  if (earlier.some((each) => "webhook" in each && each.webhook === webhook))
    place.at("webhook").error("duplicate-hook", `Another trigger has the webhook "${webhook}". Rename one.`);
  if (secretEnv === undefined && !place.at("secret_env").damaged) {
    const message = 'A webhook needs "secret_env": the environment variable that holds its signing secret.';
    place.at("webhook").error("missing-key", message, { key: true });
  }
  if (secretEnv !== undefined && !/^(?!whsec_)[A-Za-z_]\w*$/.test(secretEnv)) {
    const message = '"secret_env" is the name of a variable, such as HOOK_SECRET, and not its value.';
    place.at("secret_env").error("invalid-trigger", message);
  }
  return { webhook, secretEnv: secretEnv ?? "", oncePer };
}
