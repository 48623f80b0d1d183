import { guardClosing } from "../../shell/router.ts";
import { keep } from "../../ui/kept.ts";
import type { Saved } from "./draft.ts";
import type { Version } from "./version.ts";

/** Unsaved work, with the file that it was made on. */
export interface KeptDraft {
  saved: Saved;
  version: Version;
}

export const draftKey = (path: string): string => `design:${path}`;

/** Undefined forgets it. */
export function keepDraft(path: string, draft: KeptDraft | undefined): void {
  keep(draftKey(path), draft);
  guardClosing(draftKey(path), draft !== undefined);
}
