import type { Store } from "@graph/runtime";

/** How the tests in this folder, which hold for any store that processes share, get theirs. */
export interface Places {
  /** Of an empty store, as `processes/child.mjs` opens it. */
  freshPath(): string;
  openStore(path: string): Store;
  checkSound?(path: string): void;
}
