import { endingsOf } from "./file-types.ts";

/** File systems take 255 bytes, and a number may have to be added. */
const MOST_BYTES = 200;

/** A name that leads to no other folder and holds nothing unseen. Without one, a picture is `image.png`. */
export function nameOfMedia(given: string | undefined, mediaType: string): string {
  const last = (given ?? "").slice(-4096).split(/[/\\]/).at(-1) as string;
  const letters = [...last.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, "").trim()];
  if (letters.every((letter) => letter === ".")) {
    const [kind = "file"] = /^(image|audio|video)(?=\/)/.exec(mediaType) ?? [];
    return [kind, ...endingsOf(mediaType).slice(0, 1)].join(".");
  }
  const ending = letters.splice(-12).join("");
  const encoder = new TextEncoder();
  const { read } = encoder.encodeInto(
    letters.join(""),
    new Uint8Array(MOST_BYTES - encoder.encode(ending).length),
  );
  return letters.join("").slice(0, read) + ending;
}
