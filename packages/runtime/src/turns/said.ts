import { isList, isObject, type Json, type JsonObject, mapTexts, mapValues } from "@graph/spec/json";
import type { EndStatus, RunStartEvent } from "../events.ts";

/** What passed between a chat and its user in one turn. A history cannot tell, since it has prompts and drafts. */
export type Said = {
  graph: string;
  input: JsonObject;
  files?: readonly { url: string; mediaType?: string; filename?: string }[];
  status: EndStatus;
  output?: Json;
};

/** In characters. Of a larger file, only the type and the name are kept. */
const LARGEST_FILE = 1_000_000;

const withoutLargeFile = (text: string): string =>
  text.length > LARGEST_FILE && /^data:[^,]{1,200};base64,/.test(text)
    ? text.slice(0, text.indexOf(",") + 1)
    : text;

/** Otherwise each turn would store the whole conversation again. */
const lastIfMessages = (value: Json): Json =>
  isList(value) && value.every((item) => isObject(item) && "role" in item) ? value.slice(-1) : value;

export function saidOf(
  graph: string,
  { input, files }: RunStartEvent,
  status: EndStatus,
  output?: Json,
): Said {
  const said = {
    graph,
    input: mapValues(input, lastIfMessages),
    ...(files && { files: files.map((file) => ({ ...file })) }),
    status,
    ...(output !== undefined && { output: isObject(output) ? mapValues(output, lastIfMessages) : output }),
  };
  return mapTexts(said, withoutLargeFile) as Said;
}
