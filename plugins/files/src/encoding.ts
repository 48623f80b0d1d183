import { getBOMEncoding, isomorphicDecode, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { GraphError } from "@graph/runtime";
import { isPdf } from "./text.ts";

/** How a file holds its text, so that new text can be put in the same way. */
export interface Encoded {
  /** With its own line endings, and without the byte order mark. */
  text: string;
  mark: Buffer;
  encode(text: string): Buffer;
}

export const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;

/** `bytes` are the file's first, and all that it has if `isWhole`. */
export function encodedOf(bytes: Buffer, isWhole: boolean, name: string): Encoded {
  const announced = getBOMEncoding(bytes);
  let text: string | undefined;
  try {
    text = new TextDecoder(announced ?? "utf-8", { fatal: true }).decode(bytes, { stream: !isWhole });
  } catch {
    // It may still be text, in an encoding that it does not name.
  }
  const isKnown = text !== undefined;
  if (!announced || announced === "utf-8") text ??= isomorphicDecode(bytes);
  if (text === undefined || isPdf(bytes, name) || (announced !== "utf-8" && text.includes("\0")))
    throw new GraphError(
      "not-text",
      `"${name}" is not a text file, so writing text would damage it. Use another name, or delete it first.`,
    );

  const encode = (given: string): Buffer => {
    // The usual encodings agree on ASCII, and on nothing else.
    if (!isKnown && !isAscii(given))
      throw new GraphError(
        "not-text",
        `"${name}" is not in UTF-8, so only ASCII can be written to it. Save it as UTF-8 first.`,
      );
    if (announced === "utf-16be") return Buffer.from(given, "utf16le").swap16();
    return Buffer.from(given, announced === "utf-16le" ? "utf16le" : "utf8");
  };
  return { text, mark: bytes.subarray(0, announced ? (announced === "utf-8" ? 3 : 2) : 0), encode };
}
