import type { ParsedDocument } from "./document.ts";
import { messageOf } from "./errors/graph-error.ts";
import type { ImportGraph } from "./format.ts";
import { SourceText } from "./source.ts";

const NOT_RUN =
  "A graph in TypeScript must be run to be read, and no code is run here. Use it as it is, or write it as YAML.";

/** The graph that a `*.graph.ts` defines, with the places of its values in that file. */
export async function moduleDocument(
  text: string,
  file: string,
  importGraph: ImportGraph | undefined,
  included?: string,
): Promise<ParsedDocument> {
  const source = new SourceText(file, text);
  try {
    if (!importGraph) throw new Error(NOT_RUN);
    const locator = (await import("./module-locator.ts")).createModuleLocator(source);
    const value = await importGraph(file, { text: source.text, included, locate: locator.locate });
    return { document: { file, value, ...locator }, diagnostics: [] };
  } catch (error) {
    const { line = 1, column = 1 } = Object(error);
    const sourceLine = line + column > 2 ? (source.text.split("\n", line)[line - 1] ?? "") : "";
    const place = { file, line, column, sourceLine, length: 1 };
    return {
      diagnostics: [{ code: "invalid-module", severity: "error", message: messageOf(error), ...place }],
    };
  }
}
