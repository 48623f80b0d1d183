import type { Value } from "../extensions/handler.ts";
import { type DefinedGraph, define } from "./defined.ts";
import type { CallContext, Definition, NodeContext, StateFields } from "./definition.ts";
import type { Declared, Fields, Side, StateOf, UpdateOf } from "./field-types.ts";

type InputOf<Input, S extends Side> = Declared<Input, S, { task: string }>;

/** Takes the keys of a graph file. With `import.meta` as `module`, its paths start from the file that it is in. */
export function defineGraph<
  const Nodes,
  const Tools,
  const Input extends Fields | undefined = undefined,
  const Output extends Fields | undefined = undefined,
  const State extends StateFields = Record<never, never>,
>(
  definition: Definition<
    Input,
    Output,
    State,
    Tools,
    Nodes,
    NodeContext<InputOf<Input, "output">, StateOf<State>, UpdateOf<State>>,
    CallContext<StateOf<State>, UpdateOf<State>>
  >,
  module?: { readonly url?: string },
): DefinedGraph<
  InputOf<Input, "sent">,
  Declared<Output, "output", unknown>,
  {
    state: StateOf<State>;
    results: { [Id in keyof Nodes]?: Value };
    answer: unknown;
    update: UpdateOf<State>;
  }
> {
  return define(definition, module) as never;
}
