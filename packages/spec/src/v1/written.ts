import type * as v from "valibot";
import type { DeclaredTypes, TypeName } from "../nodes/index.ts";
import type { commonKeys } from "./keys.ts";
import type { fileShape, toolShape } from "./shape.ts";

// The keys of a version 1 file as types, for a graph that is written in code.

/** Nothing changes a list, so one that is `as const` will do. */
type Open<T> = T extends readonly (infer Item)[] ? readonly Item[] : T;
type Written<Entries, Keys = v.InferOutput<v.ObjectSchema<Extract<Entries, v.ObjectEntries>, undefined>>> = {
  [Key in keyof Keys]: Open<Keys[Key]>;
};

export type WrittenNode = {
  [Name in TypeName]: { type: Name } & Written<DeclaredTypes[Name]["keys"] & typeof commonKeys>;
};

export type WrittenTool = Written<typeof toolShape.entries>;

export type WrittenFile = Omit<Written<typeof fileShape.entries>, "defaults"> & {
  defaults?: Partial<
    Omit<
      WrittenNode["agent"],
      | "type"
      | "next"
      | "when"
      | "min_ok"
      | "title"
      | "description"
      | "prompt"
      | "prompt_file"
      | "output"
      | "examples"
      | "max_examples"
      | "handoff"
      | "default"
    > &
      Pick<WrittenNode["gate"], "fallback"> &
      Pick<WrittenNode["human"], "on_timeout"> &
      Pick<WrittenNode["command"], "cwd" | "env" | "ok_codes"> &
      Pick<WrittenNode["map"], "max_items" | "max_parallel" | "settle">
  >;
};
