import type { Context, ToolContext, Value } from "./extensions/handler.ts";
import type { GivenMedia } from "./media/types.ts";

// The types that `graph compile` fills in. With their defaults, any value goes.

/** What is known of a graph's runs, besides their input and output. */
export interface RunTypes {
  state: Record<string, Value>;
  results: Record<string, Value>;
  /** What any of its waits takes. */
  answer: unknown;
  /** A write to its state. */
  update: Record<string, Value>;
}

/** Text. That of a typed run also tells `resume` its types. */
export type RunId<Output = Value, Types extends RunTypes = RunTypes> = string & {
  /** Never set. */
  readonly types?: { output: Output; run: Types };
};

type RequiredKey<Input> = {
  [Key in keyof Input]-?: object extends Pick<Input, Key> ? never : Key;
}[keyof Input];

/** Text, or a file, stands for an input only if it has no more than one required field to fill. */
type TextFor<Input, Key = RequiredKey<Input>> = Key extends unknown
  ? [RequiredKey<Input>] extends [Key]
    ? string | (Blob extends Input[Key & keyof Input] ? GivenMedia : never)
    : never
  : never;

/**
 * The arguments that follow a graph. The input may be left out only if none of its fields is required.
 * `infer` keeps what is passed from widening the graph's type. `NoInfer` would too, but it breaks unions.
 */
export type InputAnd<Declared, Options> = [Declared] extends [infer Input]
  ? Record<never, never> extends Input
    ? [input?: Input | string, options?: Options]
    : [input: Input | TextFor<Input>, options?: Options]
  : never;

/** A handler's context, with these of its names typed. */
export type TypedContext<Known extends { [Name in keyof ToolContext | "update"]?: unknown }> =
  Readonly<Known> & Omit<Context, keyof Known>;

/** The results that a node sees: those of `Ran` are there, and any other is null until its node has run. */
export type ResultsAfter<Results, Ran extends keyof Results = never> = {
  readonly [Id in keyof Results]: Id extends Ran ? Results[Id] : Results[Id] | null;
};
