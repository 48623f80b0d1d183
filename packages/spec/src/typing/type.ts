import { getOwn, isList, isObject, type Json, type JsonSchema } from "../json/values.ts";
import { isMediaSchema } from "../schema/media.ts";
import type { Place } from "../v1/place.ts";

/**
 * The key under which a type holds the place of its declaration. A symbol is kept by a spread, and left out of the
 * plan's JSON.
 */
export const ORIGIN: unique symbol = Symbol("origin");

/**
 * What is known before a run about a value. `{}` stands for any value, and every value may also be null.
 * `enum` is a set that the author declared, `const` a literal, and `prefixItems` the items of a literal list.
 */
export interface Type extends JsonSchema {
  [ORIGIN]?: Place;
}

export type Kind = "string" | "number" | "boolean" | "array" | "object";

export const KINDS: readonly Kind[] = ["string", "number", "boolean", "array", "object"];
export const ANY: Type = {};
export const TEXT: Type = { type: "string" };
export const NUMBER: Type = { type: "number" };
export const INTEGER: Type = { type: "integer" };
export const BOOLEAN: Type = { type: "boolean" };

/** A union of more alternatives than this keeps only their kinds, so that no type grows with the graph. */
const MOST_ALTERNATIVES = 16;
const NOUNS: Record<Kind, [one: string, many: string]> = {
  string: ["text", "text"],
  number: ["a number", "numbers"],
  boolean: ["true or false", "booleans"],
  array: ["a list", "lists"],
  object: ["an object", "objects"],
};

export const listOf = (items: Type): Type => ({ type: "array", items });
export const tupleOf = (items: Type[]): Type => ({ ...listOf(union(items)), prefixItems: items });
export const literal = (value: string | number | boolean | null): Type =>
  value === null ? { type: "null" } : { type: typeof value, const: value };

export function objectOf(properties: Record<string, Type>, required = Object.keys(properties)): Type {
  return { type: "object", properties, required, additionalProperties: false };
}

/** The type with `place` as its declaration, unless it has a more exact one. */
export function declaredAt(place: Place | undefined, type: Type): Type {
  return place && !type[ORIGIN] ? { ...type, [ORIGIN]: place } : type;
}

function kindOfValue(value: Json): string {
  if (value === null) return "null";
  return isList(value) ? "array" : typeof value;
}

/** The kind of one alternative. Whole numbers and decimals are one kind. */
export function kindOf({ type }: Type): Kind | undefined {
  return type === "integer" ? "number" : KINDS.find((kind) => kind === type);
}

/** The type as alternatives of one kind each, or of no known kind. Null is left out. */
export function alternatives(type: Type): Type[] {
  if (typeof type.type === "string") return type.type === "null" ? [] : [type];
  const names = type.type ?? (type.enum && [...new Set(type.enum.map(kindOfValue))]);
  if (names) return names.flatMap((name) => alternatives({ ...type, type: name }));
  const members = (type.anyOf ?? type.oneOf) as Type[] | undefined;
  return members?.flatMap((member) => alternatives(declaredAt(type[ORIGIN], member))) ?? [type];
}

/**
 * The kinds that a value can have when it is not null. One that is only ever null counts as any kind, so it is never
 * reported.
 */
export function kindsOf(type: Type): readonly Kind[] {
  const kinds = alternatives(type).map(kindOf);
  return kinds.length === 0 || kinds.includes(undefined)
    ? KINDS
    : KINDS.filter((kind) => kinds.includes(kind));
}

export const canBe = (type: Type, kind: Kind): boolean => kindsOf(type).includes(kind);

export function union(types: readonly Type[]): Type {
  if (types.length === 1) return types[0] as Type;
  const members = [...new Set(types.flatMap(alternatives))];
  if (members.length === 0 || members.some((member) => !kindOf(member))) return ANY;
  if (members.length === 1) return members[0] as Type;
  if (members.length <= MOST_ALTERNATIVES) return { anyOf: members };
  return { type: [...new Set(members.map(kindOf))] as Kind[] };
}

/** The values that it can have, if they can be listed. */
export function valuesOf(type: Type): Json[] | undefined {
  const sets = alternatives(type).map((one) => (one.const === undefined ? one.enum : [one.const as Json]));
  if (sets.length === 0 || sets.includes(undefined)) return undefined;
  const values = [...new Set((sets as Json[][]).flat())];
  return values.some((value) => isList(value) || isObject(value)) ? undefined : values;
}

/** The type of its items, for a value that is a list. */
export function itemsOf(type: Type): Type {
  const lists = alternatives(type).filter((one) => canBe(one, "array"));
  return union(lists.map((one) => declaredAt(one[ORIGIN], one.items ?? ANY)));
}

/** The type of a field or an item. Undefined if there can be none. */
export function memberOf(type: Type, key: string | number): Type | undefined {
  const options = alternatives(type);
  if (options.length === 0) return ANY;
  const members = options.flatMap((one) => {
    const member = memberOfOne(one, key);
    return member ? [declaredAt(one[ORIGIN], member)] : [];
  });
  return members.length > 0 ? union(members) : undefined;
}

function memberOfOne(type: Type, key: string | number): Type | undefined {
  const kind = kindOf(type);
  if (kind === undefined) return ANY;
  if (kind === "array" && typeof key === "number")
    return (type.prefixItems as Type[] | undefined)?.[key] ?? type.items ?? ANY;
  if (kind !== "object") return undefined;
  const { properties, additionalProperties: others = true } = type;
  return getOwn(properties, String(key)) ?? (others === true ? ANY : others || undefined);
}

export function fieldsOf(type: Type): string[] {
  return [...new Set(alternatives(type).flatMap(({ properties = {} }) => Object.keys(properties)))];
}

export function originOf(type: Type): Place | undefined {
  return type[ORIGIN] ?? alternatives(type).find((one) => one[ORIGIN])?.[ORIGIN];
}

export const describeKinds = (kinds: readonly Kind[]): string =>
  kinds.map((kind) => NOUNS[kind][0]).join(" or ");

/** "text", "a list of numbers": for messages. */
export function describeType(type: Type): string {
  const kinds = kindsOf(type);
  if (kinds === KINDS) return "any value";
  if (alternatives(type).every(isMediaSchema)) return "media";
  if (isMediaSchema(type.items)) return "a list of media";
  const [item, another] = kinds.length === 1 && kinds[0] === "array" ? kindsOf(itemsOf(type)) : [];
  return item && !another ? `a list of ${NOUNS[item][1]}` : describeKinds(kinds);
}
