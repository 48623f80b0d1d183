import type { Media } from "@graph/spec/plan";
import type { Value } from "../extensions/handler.ts";
import type { GivenMedia } from "../media/types.ts";

// The types of the values that a Standard Schema, or fields as a file writes them, declare.

/** No more than marks a Standard Schema, since comparing each with the whole interface is slow. */
export interface AnySchema {
  readonly "~standard": unknown;
}

/** A value as it is given, or as it is once checked, with its defaults. What a caller has `sent` may also hold files. */
export type Side = "sent" | "input" | "output";

interface Named {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
  object: Record<string, Value>;
  array: Value[];
  media: Media;
  any: Value;
}

export type Keyword =
  | (
      | "title"
      | "description"
      | "format"
      | "pattern"
      | "enum"
      | "const"
      | "default"
      | "examples"
      | "deprecated"
    )
  | ("minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf")
  | `${"min" | "max"}${"Length" | "Items" | "Properties"}`
  | ("items" | "uniqueItems" | "properties" | "required" | "additionalProperties")
  | ("anyOf" | "oneOf" | "allOf" | "not");

export type TypeName = keyof Named | `${string}|${string}`;

type FieldType = TypeName | object;

/** `{ title: "string", "tags?": ["string"] }`, or a schema of an object. */
export type Fields = AnySchema | { readonly [name: string]: FieldType };

/** Has an editor show the fields, and not how they were worked out. */
type Flat<T> = { [Key in keyof T]: T[Key] } & {};

type Trim<Text> = Text extends ` ${infer Rest}` | `${infer Rest} ` ? Trim<Rest> : Text;
type Choices<Text, Found = never> = Text extends `${infer First}|${infer Rest}`
  ? Choices<Rest, Found | Trim<First>>
  : Found | Trim<Text>;

type OfSchema<Schema, S extends Side> = Schema extends { "~standard": { types?: infer Types } }
  ? NonNullable<Types>[(S extends "sent" ? "input" : S) & keyof NonNullable<Types>]
  : Value;

type OfName<Name> = Name extends keyof Named ? Named[Name] : Name extends null ? null : Choices<Name>;

/** The checker also reads `{ type: "string", name: "string" }` as fields, where it is the item of a list. */
type OfItem<Item, S extends Side> = Item extends { type: unknown }
  ? [Exclude<keyof Item, Keyword | "type">] extends [never]
    ? Item[Exclude<keyof Item, "type">] extends keyof Named
      ? keyof Item extends "type"
        ? Value
        : OfFields<Item, S>
      : OfField<Item, S>
    : OfFields<Item, S>
  : OfField<Item, S>;

type OfLongForm<Form, S extends Side> = Form extends { enum: readonly (infer Option)[] }
  ? Option
  : Form extends { const: infer Only }
    ? Only
    : Form extends { type: "array"; items: infer Item }
      ? OfField<Item, S>[]
      : Form extends { type: readonly [unknown, unknown, ...unknown[]] }
        ? OfName<Form["type"][number]>
        : Form extends { type: infer Type }
          ? Type extends string | readonly unknown[] | AnySchema
            ? OfField<Type, S>
            : OfFields<Type, S>
          : Value;

export type OfField<Field, S extends Side> = string extends Field
  ? Value
  : Field extends string
    ? OfName<Field> | ([Field, S] extends ["media", "sent"] ? GivenMedia : never)
    : Field extends AnySchema
      ? OfSchema<Field, S>
      : Field extends readonly (infer Item)[]
        ? S extends "input" | "sent"
          ? readonly OfItem<Item, S>[]
          : OfItem<Item, S>[]
        : "type" extends keyof Field
          ? OfLongForm<Field, S>
          : keyof Field extends Keyword
            ? Field[keyof Field] extends keyof Named
              ? OfFields<Field, S>
              : OfLongForm<Field, S>
            : OfFields<Field, S>;

export type NameOf<Key> = Key extends `${infer Name}?` ? Name : Key;

type IsOptional<Key, Field, S extends Side> = Field extends { default: unknown }
  ? S extends "input" | "sent"
    ? true
    : false
  : Key extends `${string}?`
    ? true
    : false;

type OfFields<F, S extends Side> = Flat<
  {
    -readonly [K in keyof F as IsOptional<K, F[K], S> extends true ? never : NameOf<K>]: OfField<F[K], S>;
  } & {
    -readonly [K in keyof F as IsOptional<K, F[K], S> extends true ? NameOf<K> : never]?: OfField<F[K], S>;
  }
>;

/** `Otherwise` is for a key that was left out. */
export type Declared<F, S extends Side, Otherwise = Value> = unknown extends F
  ? Otherwise
  : [F] extends [undefined]
    ? Otherwise
    : [F] extends [AnySchema]
      ? OfSchema<F, S>
      : OfFields<F, S>;

/** A field is null until it is written, unless it has a default or its reducer starts it as empty. */
type OfStateField<Field, Type = OfField<Field, "output">> = Field extends AnySchema
  ? OfStateField<{ type: Field }>
  : Field extends { reduce: "messages" }
    ? Value[]
    : Field extends { default: NonNullable<unknown> } | { reduce: "append" | "sum" }
      ? Type
      : Field extends { reduce: "merge" }
        ? Partial<Type>
        : Field extends { type: infer Schema extends AnySchema }
          ? Held<OfSchema<Schema, "input">, Type>
          : Type | null;

/** A schema with a default takes undefined, and never gives it. */
type Held<Given, Kept> = undefined extends Kept
  ? Exclude<Kept, undefined> | null
  : undefined extends Given
    ? Kept
    : Kept | null;

type WriteOf<Field, Type = OfField<Field, "input">> = Field extends AnySchema | readonly unknown[]
  ? Type | null
  : Field extends { reduce: "append" }
    ? Type | (NonNullable<Type> extends readonly (infer Item)[] ? Item : Value)
    : Field extends { reduce: "merge" }
      ? Partial<Type>
      : Field extends { reduce: infer Reducer }
        ? Reducer extends "replace" | "sum"
          ? Type | null
          : Value
        : Type | null;

type OfWholeState<Given, Kept> = { [K in keyof Kept]-?: Held<Given[K & keyof Given], Kept[K]> };

export type StateOf<F> = [F] extends [AnySchema]
  ? Flat<OfWholeState<OfSchema<F, "input">, OfSchema<F, "output">>>
  : { -readonly [K in keyof F as NameOf<K>]: OfStateField<F[K]> } & {};

export type UpdateOf<F> = [F] extends [AnySchema]
  ? Partial<StateOf<F>>
  : { -readonly [K in keyof F as NameOf<K>]?: WriteOf<F[K]> } & {};
