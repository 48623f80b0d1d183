import { describeValue, didYouMean } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { isList } from "@graph/spec/json";
import { entriesOf, numberOf, type PythonValue, plain, str } from "./python/values.ts";

/** Reads one mapping of the file. Null counts as absent, and a value of the wrong kind is reported and left out. */
export class Fields {
  readonly place: Place;
  readonly #values: Map<string, PythonValue>;

  constructor(value: PythonValue | undefined, place: Place, subject: string, known: readonly string[]) {
    const entries = entriesOf(value ?? {});
    this.place = place;
    this.#values = new Map(entries);
    if (!entries) refuse(place, `${subject} must be a mapping`, value);
    for (const key of this.#values.keys()) {
      if (known.includes(key)) continue;
      place
        .at(key)
        .error("unknown-key", `${subject} has no key "${key}".${didYouMean(key, known)}`, { key: true });
    }
  }

  has(key: string): boolean {
    return this.#values.has(key);
  }

  get(key: string): PythonValue | undefined {
    return this.#values.get(key) ?? undefined;
  }

  text(key: string): string | undefined {
    const value = this.get(key);
    if (value === undefined || typeof value === "string") return value;
    return refuse(this.place.at(key), `"${key}" must be text`, value, " Put it in quotes.");
  }

  /** Text, for which a number or a boolean may stand. */
  word(key: string): string | undefined {
    return wordOf(this.get(key), this.place.at(key));
  }

  /** Text that is only shown, so that any value will do. */
  caption(key: string): string | undefined {
    const value = this.get(key);
    return value === undefined ? undefined : str(value);
  }

  oneOf(key: string, known: readonly string[]): string | undefined {
    const word = this.word(key);
    if (word === undefined || known.includes(word)) return word;
    this.place.at(key).error("invalid-value", `"${key}" cannot be "${word}".${didYouMean(word, known)}`);
    return word;
  }

  /** The number may be in quotes. */
  number(key: string): number | undefined {
    const value = this.get(key);
    const number = typeof value === "string" && value.trim() !== "" ? Number(value) : numberOf(value);
    if (value === undefined || (number !== undefined && !Number.isNaN(number))) return number;
    return refuse(this.place.at(key), `"${key}" must be a number`, value);
  }

  count(key: string): number | undefined {
    const value = this.get(key);
    const number = numberOf(value);
    if (value === undefined) return undefined;
    if (number !== undefined && number >= 1) return Math.min(Math.floor(number), Number.MAX_SAFE_INTEGER);
    return refuse(this.place.at(key), `"${key}" must be a number from 1`, value);
  }

  list(key: string): [PythonValue, Place][] {
    const value = this.get(key) ?? [];
    if (isList(value)) return value.map((item, index) => [item, this.place.at(key, index)]);
    return refuse(this.place.at(key), `"${key}" must be a list`, value) ?? [];
  }

  mapping(key: string): PythonValue | undefined {
    const value = this.get(key);
    if (value === undefined || entriesOf(value)) return value;
    return refuse(this.place.at(key), `"${key}" must be a mapping`, value);
  }

  /** Reports a key that is absent or empty. */
  require(key: string, message: string): void {
    if ((this.get(key) ?? "") === "" && !this.place.damaged) this.place.at(key).error("missing-key", message);
  }
}

export function wordOf(value: PythonValue | undefined, place: Place): string | undefined {
  if (value === undefined || typeof value === "string") return value;
  if (numberOf(value) !== undefined) return str(value);
  if (typeof value !== "boolean") return refuse(place, `"${place.name}" takes text`, value);
  warnOfBoolean(value, place);
  return String(value);
}

export function warnOfBoolean(value: boolean, place: Place): void {
  const { spelling = "true" } = place;
  if (!/^(yes|no|on|off)$/i.test(spelling)) return;
  place.warning(
    "yaml-boolean",
    `graph_looper reads ${spelling} as ${value}, which the text "${spelling}" does not match. Put it in quotes.`,
  );
}

function refuse(place: Place, rule: string, value: PythonValue | undefined, advice = ""): undefined {
  place.error("type-mismatch", `${rule}, not ${describeValue(plain(value ?? null))}.${advice}`);
  place.drop();
  return undefined;
}
