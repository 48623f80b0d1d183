import type { Saved } from "./draft.ts";
import type { Version } from "./version.ts";

/** Unsaved work, with the file that it was made on. */
export interface KeptDraft {
  saved: Saved;
  version: Version;
}

export const draftKey = (path: string): string => `design:${path}`;
