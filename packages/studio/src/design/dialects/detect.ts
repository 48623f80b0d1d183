import { formats } from "@graph/formats/spec";
import type { Document } from "@graph/spec";
import { isObject } from "@graph/spec/json";
import type { Dialect } from "./dialect.ts";
import { loopDesigner } from "./loop-designer.ts";
import { version1 } from "./version1.ts";

/** Undefined for a format that is only drawn. */
export function dialectOf(document: Document | undefined): Dialect | undefined {
  if (!document || !isObject(document.value)) return undefined;
  const imported = formats.find((format) => format.detect(document));
  if (imported) return imported.name === "loop-designer" ? loopDesigner(document.value) : undefined;
  return "graph" in document.value ? version1(document) : undefined;
}
