import { isUtf8 } from "node:buffer";
import { dataError } from "./data-file.ts";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** Excel's "Unicode text" is UTF-16, with a byte-order mark. */
export function encodingOf(bytes: Buffer): Encoding {
  const mark = bytes.toString("hex", 0, 2);
  return mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8";
}

export function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);
  const bytes = Buffer.from(text, "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}

/** Without its byte-order mark. Older encodings cannot be told apart, so none is guessed. */
export function decode(bytes: Buffer, file: string): string {
  const refuse = (problem: string, line = 1): Error =>
    dataError(
      file,
      line,
      `${problem} Save it as UTF-8, which a spreadsheet calls "CSV UTF-8".`,
      "unreadable-file",
    );
  if (/^(504b0304|d0cf11e0)/.test(bytes.toString("hex", 0, 4)))
    throw refuse("This is a workbook, and not text.");
  const encoding = encodingOf(bytes);
  if (encoding === "utf-8" && bytes.includes(0))
    throw refuse("The file has zero bytes, as UTF-16 does, and no byte-order mark.");
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    if (encoding !== "utf-8") throw refuse("The file starts as UTF-16, and is damaged.");
    const lines = bytes.toString("latin1").split(/\r\n?|\n/);
    const line = lines.findIndex((each) => !isUtf8(Buffer.from(each, "latin1"))) + 1;
    throw refuse("This line is not UTF-8. The file may be in Windows-1252, or another older encoding.", line);
  }
}
