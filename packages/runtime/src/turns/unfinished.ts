import { isObject, type Json, type JsonObject } from "@graph/spec/json";

// A turn that did not finish is two messages of a history: the user's, and an answer with a `status` and its `run`.

export const isUnfinished = (message: Json | undefined): message is JsonObject & { run: string } =>
  isObject(message) &&
  (message.status === "failed" || message.status === "cancelled") &&
  typeof message.run === "string";

/** Takes the unfinished turns of these runs out of a list. `messageOf` gives an item's message. */
export function removeUnfinished<Item>(
  list: Item[],
  runs: readonly string[],
  messageOf: (item: Item) => Json,
): void {
  for (const run of runs) {
    const at = list.findLastIndex((item) => {
      const message = messageOf(item);
      return isUnfinished(message) && message.run === run;
    });
    if (at > 0) list.splice(at - 1, 2);
  }
}
