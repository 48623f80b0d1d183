import type { Media } from "@graph/runtime";
import { mediaIn } from "@graph/spec/plan";

const FIELD = String.raw`\s*"(?:id|mediaType|name|size)":\s*(?:"(?:[^"\\]|\\.){0,1000}"|\d+)\s*`;
const LIKE_MEDIA = new RegExp(String.raw`\{(?:${FIELD},){3}${FIELD}\}`, "g");

/** The media that a template has put into a text, where each is its JSON. */
export function mediaInText(text: string): Media[] {
  return (text.match(LIKE_MEDIA) ?? []).flatMap((json) => {
    try {
      return mediaIn(JSON.parse(json));
    } catch {
      return [];
    }
  });
}
