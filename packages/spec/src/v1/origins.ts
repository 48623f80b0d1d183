import { isList, isObject, type Json } from "../json/values.ts";
import { ORIGIN, type Type } from "../typing/type.ts";
import type { Place } from "./place.ts";

/** Records on a declared type, and on each of its fields, where it is written, so that a message can point there. */
export function noteOrigins(type: Type, written: Json | undefined, place: Place): void {
  type[ORIGIN] = place;
  let holder = type;
  while (holder.items) holder = holder.items;
  for (const [name, field] of Object.entries(holder.properties ?? {})) {
    const found = findField(name, written, place);
    if (found) noteOrigins(field, ...found);
  }
}

/** Finds where a field is declared, looking through a list such as `[{ … }]` and through JSON Schema keywords. */
function findField(
  name: string,
  written: Json | undefined,
  place: Place,
): [Json | undefined, Place] | undefined {
  if (isList(written)) return findField(name, written[0], place.at(0));
  if (!isObject(written)) return undefined;
  const key = [name, `${name}?`].find((candidate) => Object.hasOwn(written, candidate));
  if (key !== undefined) return [written[key], place.at(key)];
  const wrapper = ["properties", "items", "type"].find((keyword) => typeof written[keyword] === "object");
  return wrapper === undefined ? undefined : findField(name, written[wrapper], place.at(wrapper));
}
