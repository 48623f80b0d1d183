import { resolve } from "node:path";

export const isUrl = (store: string): boolean => /^[a-z][a-z\d+.-]+:\/\//i.test(store);

/** For messages and for commands to copy, so without a password. */
export function shownStore(store: string): string {
  if (!isUrl(store)) return store;
  return store
    .replace(/(:\/\/[^:@/]*):.*@/s, "$1@")
    .replace(/(?<=[?&])(ssl)?password=[^&]*&?/gi, "")
    .replace(/[?&]$/, "");
}

/** The same store, from any folder. */
export const absoluteStore = (store: string): string => (isUrl(store) ? store : resolve(store));
