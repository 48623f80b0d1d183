import * as yaml from "yaml";
import { isList, isObject, type Json } from "../json/values.ts";

const SHORT = 60;
const OPTIONS = { lineWidth: 0, aliasDuplicateObjects: false, doubleQuotedAsJSON: true } as const;

/** On one line, and safe inside brackets. */
export function printFlow(value: Json, isJson = false): string {
  if (isList(value)) return `[${value.map((item) => printFlow(item, isJson)).join(", ")}]`;
  if (isObject(value)) {
    const pairs = Object.entries(value).map((pair) => pair.map((each) => printFlow(each, isJson)).join(": "));
    return pairs.length === 0 ? "{}" : `{ ${pairs.join(", ")} }`;
  }
  const canBePlain = !isJson && typeof value === "string" && !/[\n,[\]{}]|^<<$/.test(value);
  return canBePlain && yaml.stringify(value, OPTIONS) === `${value}\n` ? value : JSON.stringify(value);
}

/** As a person would write it in YAML: in blocks, with short lists of words on one line. */
export function printValue(value: Json, indent = 2): string {
  const document = new yaml.Document(value, OPTIONS);
  yaml.visit(document, {
    Seq(_, list) {
      const flat = list.items.every((item) => yaml.isScalar(item) && !String(item.value).includes("\n"));
      list.flow = flat && JSON.stringify(list).length <= SHORT;
    },
  });
  return document.toString({ ...OPTIONS, indent, flowCollectionPadding: false }).replace(/\n$/, "");
}

/** Indents every line but the first, and leaves empty ones empty. */
export const hang = (text: string, indent: string): string => text.replace(/\n(?=[^\n])/g, `\n${indent}`);
