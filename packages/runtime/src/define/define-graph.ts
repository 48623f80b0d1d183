import { type DefinedGraph, define } from "./defined.ts";

/** Takes the keys of a graph file. With `import.meta` as `module`, its paths start from the file that it is in. */
export function defineGraph(definition: object, module?: { readonly url?: string }): DefinedGraph {
  return define(definition, module);
}
