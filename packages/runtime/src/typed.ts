import type { Context, ToolContext, Value } from "./extensions/handler.ts";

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

/** A handler's context, with these of its names typed. */
export type TypedContext<Known extends { [Name in keyof ToolContext | "update"]?: unknown }> =
  Readonly<Known> & Omit<Context, keyof Known>;

/** The results that a node sees: those of `Ran` are there, and any other is null until its node has run. */
export type ResultsAfter<Results, Ran extends keyof Results = never> = {
  readonly [Id in keyof Results]: Id extends Ran ? Results[Id] : Results[Id] | null;
};
