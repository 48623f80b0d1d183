import { parseDocument } from "@graph/spec";
import { editSource } from "@graph/spec/edit";
import { valueAt } from "@graph/spec/internal";

/** The text with another `name`, if it states one. */
export function renameGraph(text: string, path: string, name: string): string {
  const stated = valueAt(parseDocument(text, path).document?.value, ["name"]);
  return stated === undefined ? text : editSource(text, [{ op: "set", path: ["name"], value: name }]);
}
