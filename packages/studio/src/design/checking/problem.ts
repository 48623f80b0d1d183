import type { Diagnostic, DocumentPath } from "@graph/spec";

/** `path` leads to the value at fault, or to the one that names the file at fault. */
export type Problem = Diagnostic & { path?: DocumentPath; isName?: boolean };
