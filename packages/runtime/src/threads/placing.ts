import { canonicalJson, getOwn, isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { recordIn } from "../turns/record.ts";
import type { PlacedTurn } from "../turns/standing.ts";
import { removeUnfinished } from "../turns/unfinished.ts";

/** A message with the turn that added it. */
export interface Placed {
  message: JsonObject;
  turn: PlacedTurn;
  /** The names that it goes by: the one that the run's caller chose, its own, and one made from its place. */
  ids: string[];
}

export const isMessage = (item: Json): item is JsonObject =>
  isObject(item) && typeof item.role === "string" && "content" in item;

const keyOf = (message: JsonObject): string =>
  message.id === undefined ? canonicalJson(message) : `id ${message.id}`;

/** Follows the messages of one field through turns whose values have been restored. */
export function placeMessages(turns: readonly PlacedTurn[], field: string): Placed[] {
  let list: Placed[] = [];
  for (const turn of turns) {
    const change = getOwn(turn.entry, field);
    if (!change) continue;
    const added: Placed[] = [];
    const place = (item: Json, at: number, earlier?: Placed): Placed => {
      const message = isObject(item) ? item : {};
      if (earlier) return { ...earlier, message };
      const made = `${turn.run ?? `turn-${turn.position}`}:${at}`;
      const placed = { message, turn, ids: message.id === undefined ? [made] : [String(message.id), made] };
      added.push(placed);
      return placed;
    };
    if ("value" in change) {
      const known = new Map<string, Placed[]>();
      for (const each of list.toReversed())
        if (!known.get(keyOf(each.message))?.push(each)) known.set(keyOf(each.message), [each]);
      const items = isList(change.value) ? change.value : [];
      list = items.map((item, at) =>
        place(item, at, isObject(item) ? known.get(keyOf(item))?.pop() : undefined),
      );
    } else {
      removeUnfinished(list, change.replaces ?? [], ({ message }) => message);
      if ("append" in change) for (const [at, item] of change.append.entries()) list.push(place(item, at));
      else
        for (const [at, item] of Object.entries(change.patch))
          if (/^\d+$/.test(at) && +at <= list.length) list[+at] = place(item, +at, list[+at]);
    }
    const { messageId } = recordIn(turn.entry);
    if (messageId !== undefined && !added.some(({ ids }) => ids.includes(messageId)))
      added.find(({ message }) => message.role === "user")?.ids.unshift(messageId);
  }
  return list;
}
