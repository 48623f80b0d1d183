import type { Json, JsonObject, JsonSchema } from "@graph/spec/json";

/** A JSON Schema that knows the type of its values. `~type` exists only for the compiler. */
export type Schema<T = unknown> = JsonSchema & { readonly "~type": T };
export type Infer<S extends Schema> = S["~type"];

export type Fields = Record<string, Schema>;

/** A field with a default is filled in before a handler sees it. */
type AlwaysThere<F extends Fields> = {
  [K in keyof F]: F[K] extends { default: unknown } ? K : never;
}[keyof F];
type Flat<T> = { [K in keyof T]: T[K] };

export type ObjectOf<F extends Fields, Required extends keyof F = never> = Flat<
  { [K in Required | AlwaysThere<F>]: Infer<F[K]> } & {
    [K in Exclude<keyof F, Required | AlwaysThere<F>>]?: Infer<F[K]>;
  }
>;

const typed = <T>(schema: JsonSchema): Schema<T> => schema as Schema<T>;

export const text: Schema<string> = typed({ type: "string" });
export const number: Schema<number> = typed({ type: "number" });
export const count: Schema<number> = typed({ type: "integer", minimum: 0 });
export const flag: Schema<boolean> = typed({ type: "boolean" });
export const anyValue: Schema<Json> = typed({});

/** An object whose fields the schema does not spell out, since `T` is declared by another package. */
export const objectOf = <T extends object>(): Schema<T> => typed({ type: "object" });
export const anyObject: Schema<JsonObject> = objectOf();

export const oneOf = <const T extends Json>(...options: T[]): Schema<T> => typed({ enum: options });
export const listOf = <T>(items: Schema<T>): Schema<T[]> => typed({ type: "array", items });
export const mapOf = <T>(each: Schema<T>): Schema<Readonly<Record<string, T>>> =>
  typed({ type: "object", additionalProperties: each });

/** For two schemas of different types. */
export const either = <A, B>(a: Schema<A>, b: Schema<B>): Schema<A | B> =>
  typed({ ...a, ...b, type: [a.type ?? [], b.type ?? []].flat(2) });
export const orNull = <T>(schema: Schema<T>): Schema<T | null> =>
  either(schema, typed<null>({ type: "null" }));

export const about = <S extends Schema>(schema: S, description: string): S => ({ ...schema, description });

/** An object that may have other fields too. */
export function open<F extends Fields, Required extends keyof F & string = never>(
  properties: F,
  ...required: Required[]
): Schema<ObjectOf<F, Required>> {
  return typed({ type: "object", properties, required });
}

/** An object with no other fields. A misspelt key is an error: a lost `mode` would make a real run of a dry one. */
export function closed<F extends Fields, Required extends keyof F & string = never>(
  properties: F,
  ...required: Required[]
): Schema<ObjectOf<F, Required>> {
  return { ...open(properties, ...required), additionalProperties: false };
}

export const keysOf = <F extends Fields>(fields: F): (keyof F & string)[] => Object.keys(fields);
