import * as v from "valibot";
import { key, text, word } from "../v1/keys.ts";

export const triggerShape = v.object({
  cron: key(
    text,
    'When to start a run, such as "0 9 * * MON-FRI". Five fields, or six with the seconds first.',
  ),
  timezone: key(text, "Whose clock `cron` goes by, such as Europe/Berlin. Default UTC."),
  overlap: key(
    v.picklist(["skip", "allow"]),
    "What a tick does while the last one's run has not ended. Default skip.",
  ),
  webhook: key(
    v.pipe(text, v.regex(/^[\w-]{1,100}$/, "a name of up to 100 ASCII letters, digits, _ and -")),
    "The NAME in POST /hooks/NAME.",
  ),
  secret_env: key(text, "The environment variable that holds the webhook's signing secret."),
  once_per: key(
    v.picklist(["delivery", "body"]),
    "What makes a webhook's request a repeat: its delivery id (the default), or its body.",
  ),
  input: key(
    v.unknown(),
    "The run's input. Its templates read `tick`, or a webhook's `body`, `headers` and `delivery`.",
  ),
  namespace: key(word, "The namespace of its runs."),
});
