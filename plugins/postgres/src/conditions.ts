import { encodeName } from "./keys.ts";

/** A WHERE clause of the conditions that a caller has given. Its first value is the query's limit, as `$1`. */
export class Conditions {
  readonly values: unknown[];
  readonly #terms = ["true"];

  constructor(limit: number = Infinity) {
    this.values = [Math.min(Math.trunc(limit), Number.MAX_SAFE_INTEGER)];
  }

  /** Each `?` in `term` stands for the next value. Does nothing if one is undefined. Texts are names. */
  add(term: string, ...given: (string | number | undefined)[]): this {
    if (given.includes(undefined)) return this;
    const values = given.map((value) => (typeof value === "string" ? encodeName(value) : value));
    this.#terms.push(term.replaceAll("?", () => `$${this.values.push(values.shift())}`));
    return this;
  }

  toString(): string {
    return this.#terms.join(" AND ");
  }
}
