import { type Media, mediaIn } from "./media.ts";

const LIKE_MEDIA = /\{(?:\s*"(?:id|mediaType|name|size)":\s*(?:"(?:[^"\\]|\\.){0,1000}"|\d+)\s*,?){4}\}/g;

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
