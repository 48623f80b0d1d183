import type { Erased } from "../extensions/store.ts";

export interface EraseOptions {
  namespace: string;
  /** Only this thread, with what its runs wrote to memory. If the key is there, it must name one. */
  thread?: string;
}

export interface EraseResult extends Erased {
  /** The ids of erased runs that may still have a workflow, because their executor could not be reached. */
  unreached: string[];
}
