import { caseFolded } from "./file-paths.ts";

const LONGEST = 60;
/** Windows has no files of these names, whatever their extension. */
const DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/i;

const shortened = (text: string): string => [...text].slice(0, LONGEST).join("");

/** The words of any text, in characters that TypeScript and Python both allow in a name. */
function wordsOf(text: string): string[] {
  return shortened(text.normalize("NFKC")).match(/[^\P{XID_Continue}\p{Pc}\p{Po}\p{Cf}]+/gu) ?? [];
}

const withValidStart = (name: string): string => (/^\p{XID_Start}/u.test(name) ? name : `_${name}`);
const capital = (word: string): string => word.replace(/^[a-z]/, (letter) => letter.toUpperCase());

export const pascalCase = (text: string): string =>
  withValidStart(wordsOf(text).map(capital).join("") || "Unnamed");
export const camelCase = (text: string): string =>
  pascalCase(text).replace(/^[A-Z]+/, (letters) => letters.toLowerCase());

/** A name for a file or a folder that every system takes. */
export function fileName(text: string): string {
  const words = shortened(text.normalize("NFC")).match(/[\p{L}\p{M}\p{N}_-]+/gu);
  const name = words?.join("-") ?? "unnamed";
  return DEVICE.test(name) ? `${name}_` : name;
}

/** Hands out names that differ from each other and from the reserved ones, by numbering the later ones. */
export class Names {
  readonly #taken: Set<string>;
  readonly #separator: string;
  readonly #key: (name: string) => string;

  /** Names of files need `ignoresCase`. */
  constructor(reserved: Iterable<string> = [], { separator = "", ignoresCase = false } = {}) {
    this.#separator = separator;
    this.#key = ignoresCase ? caseFolded : (name) => name;
    this.#taken = new Set([...reserved].map(this.#key));
  }

  take(wanted: string): string {
    let name = wanted;
    for (let count = 2; this.#taken.has(this.#key(name)); count++) name = wanted + this.#separator + count;
    this.#taken.add(this.#key(name));
    return name;
  }
}
