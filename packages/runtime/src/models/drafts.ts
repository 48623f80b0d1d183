import { isObject, type Json, type JsonObject } from "@graph/spec/json";

/** The start of a JSON object, or a tag that prompts and models put around thoughts. */
const LANDMARK = /\{\s*"|<(\/?)(think|thinking|thought|reasoning|scratchpad)>/gi;
/** Each is read to the end of the text at worst. */
const MOST_FALSE_STARTS = 100;

/** A reply without its thoughts, and the JSON objects that stand in the rest. A tag inside an object is data. */
export function withoutThoughts(text: string): { text: string; objects: JsonObject[] } {
  const objects: JsonObject[] = [];
  const landmarks = new RegExp(LANDMARK);
  let kept = "";
  let from = 0;
  let falseStarts = 0;
  let open: { name: string; at: number; objects: number } | undefined;
  for (let found = landmarks.exec(text); found; found = landmarks.exec(text)) {
    const [, slash, name] = found;
    if (name === undefined) {
      if (falseStarts === MOST_FALSE_STARTS) continue;
      const end = endOfObject(text, found.index);
      const object = parsed(text.slice(found.index, end));
      if (object) {
        objects.push(object);
        landmarks.lastIndex = end;
      } else falseStarts++;
    } else if (!slash) open ??= { name, at: found.index, objects: objects.length };
    else if (open?.name === name) {
      kept += text.slice(from, open.at);
      objects.length = open.objects;
      [from, open] = [landmarks.lastIndex, undefined];
    }
  }
  return { text: kept + text.slice(from), objects };
}

function endOfObject(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') isInString = !isInString;
    else if (!isInString && character === "{") depth++;
    else if (!isInString && character === "}" && --depth === 0) return at + 1;
  }
  return start;
}

function parsed(text: string): JsonObject | undefined {
  try {
    const value: Json = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
