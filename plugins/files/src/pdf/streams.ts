import { promisify } from "node:util";
import { inflate, inflateRaw } from "node:zlib";

const LIMITS = { maxOutputLength: 64 * 2 ** 20 };
const FLATE = /\/Filter\s*(\[\s*\/FlateDecode\s*\]|\/FlateDecode\b)/;
const UNKNOWN_FILTER =
  /\/Filter\s*\/(?!(LZW|ASCII85|ASCIIHex|RunLength|DCT|JPX|JBIG2|CCITTFax)Decode\b|Crypt\b)\w{5}/;
/** What a blank page never has: bytes that are not text, a word too long for an operator, or text that is drawn. */
const NOT_BLANK = /[^\s!-~]|(^|\s)(?!true|false|null)[a-z]{4}|\bTf\b[^(<]*(\([^\s)]|<[\da-f])/i;

/**
 * A PDF's objects as they stand in the file. Both libraries take a stream that they cannot unpack for an empty one,
 * so only a look at the bytes tells a lost page from a blank one. An encrypted file gives nothing to look at.
 */
export class Streams {
  readonly #objects = new Map<number, { keys: string; data?: string }>();

  constructor(bytes: Uint8Array) {
    const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
    if (/\/Encrypt\b/.test(file)) return;
    const marks = /\b(\d{1,10})\s{1,9}\d{1,5}\s{1,9}obj\b|\bendobj\b|\bstream(?:\r\n?|\n)/g;
    let open: { number: number; start: number } | undefined;
    for (let mark = marks.exec(file); mark; mark = marks.exec(file)) {
      if (open && mark[1] === undefined) {
        const [keys, start] = [file.slice(open.start, mark.index), marks.lastIndex];
        const end = mark[0] === "endobj" ? start : endOf(file, keys, start);
        this.#objects.set(open.number, {
          keys,
          data: mark[0] === "endobj" ? undefined : file.slice(start, end),
        });
        marks.lastIndex = end;
      }
      open = mark[1] === undefined ? undefined : { number: Number(mark[1]), start: marks.lastIndex };
    }
  }

  /** Whether one that may hold text or a font does not unpack. */
  async hasBroken(): Promise<boolean> {
    for (const { keys, data } of this.#objects.values())
      if (
        data?.trim() &&
        !/\/(Image|EmbeddedFile|Metadata)\b/.test(keys) &&
        (await unpacked(keys, data)) === undefined
      )
        return true;
    return false;
  }

  /** For the object of a page on which nothing was found, whether it was meant to have something. */
  async hasContent(page: number): Promise<boolean> {
    const [, list = ""] =
      /\/Contents\s*(\[[^\]]*|\d+\s+\d+\s+R)/.exec(this.#objects.get(page)?.keys ?? "") ?? [];
    for (const [, number] of list.matchAll(/\b(\d+)\s+\d+\s+R/g)) {
      const object = this.#objects.get(Number(number));
      const content = object && (await unpacked(object.keys, object.data ?? ""));
      if (content === undefined || NOT_BLANK.test(content.replace(/%.*/g, ""))) return true;
    }
    return false;
  }
}

/** The stated length may be wrong, or stand in another object. */
function endOf(file: string, keys: string, start: number): number {
  const stated = start + Number(/\/Length\s+(\d+)\s*[/>]/.exec(keys)?.[1] ?? 0);
  const end = /^\s*endstream/.test(file.slice(stated, stated + 20))
    ? stated
    : file.indexOf("endstream", start);
  return end < 0 ? file.length : end;
}

/** Undefined if it is broken, and empty if it has a filter that is not checked. */
async function unpacked(keys: string, data: string): Promise<string | undefined> {
  if (!keys.includes("/Filter")) return data;
  if (!FLATE.test(keys)) return UNKNOWN_FILTER.test(keys) ? undefined : "";
  if (data.trim() === "") return "";
  const bytes = Buffer.from(data, "latin1");
  try {
    const result = await promisify(inflate)(bytes, LIMITS).catch((error) =>
      // Some programs leave the checksum out.
      error.code === "Z_BUF_ERROR" ? promisify(inflateRaw)(bytes.subarray(2), LIMITS) : Promise.reject(error),
    );
    return result.toString("latin1");
  } catch (error) {
    return error instanceof RangeError ? "" : undefined;
  }
}
