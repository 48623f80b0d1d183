import type { Parameter } from "./database.ts";
import { encodeName } from "./names.ts";

/** A WHERE clause of the conditions that a caller has given. */
export class Conditions {
  readonly parameters: Parameter[] = [];
  readonly #terms = ["true"];

  /** Does nothing if a value is undefined. Texts are names. */
  add(term: string, ...values: (string | number | undefined)[]): this {
    if (values.includes(undefined)) return this;
    this.#terms.push(term);
    for (const value of values)
      this.parameters.push(typeof value === "string" ? encodeName(value) : (value as number));
    return this;
  }

  toString(): string {
    return this.#terms.join(" AND ");
  }
}

export function limitOf(limit: number = Infinity): number {
  return Math.min(Math.trunc(limit), Number.MAX_SAFE_INTEGER);
}
