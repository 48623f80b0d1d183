import { describeValue } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import type { Path } from "../graph.ts";

export interface Problem {
  code: string;
  severity: "error" | "warning";
  /** It begins with the place, as in `graph node 'a'`. */
  message: string;
  /** The keys that lead to the value at fault. */
  path: Path;
}

/** A place in a document, and how messages name it. */
export interface Location {
  path: Path;
  label: string;
}

export const at = ({ path, label }: Location, ...steps: Path): Location => ({
  path: [...path, ...steps],
  label,
});

/** How a number is written in the file, where `5.0` is not an integer. */
export type Spelling = (path: Path) => string | undefined;

/** The problems of a document, in the order that they were found. */
export class Findings {
  readonly problems: Problem[] = [];
  errors = 0;
  readonly #spelling: Spelling | undefined;

  constructor(spelling?: Spelling) {
    this.#spelling = spelling;
  }

  error({ path, label }: Location, code: string, message: string): undefined {
    this.errors++;
    this.problems.push({ code, severity: "error", message: `${label}: ${message}`, path });
  }

  warning({ path, label }: Location, code: string, message: string): void {
    this.problems.push({ code, severity: "warning", message: `${label}: ${message}`, path });
  }

  mismatch(location: Location, wanted: string, value: Json | undefined): undefined {
    const key = location.path.at(-1);
    const subject = typeof key === "string" ? `'${key}' ` : "";
    return value === undefined
      ? this.error(location, "missing-key", `${subject}is missing; it must be ${wanted}`)
      : this.error(location, "type-mismatch", `${subject}must be ${wanted}, not ${describeValue(value)}`);
  }

  /** Undefined if it is absent, null or wrong. */
  integer(location: Location, value: Json | undefined, least: number): number | undefined {
    if (value === undefined || value === null) return undefined;
    const wanted = `an integer of at least ${least}`;
    if (typeof value !== "number" || !Number.isSafeInteger(value) || value < least)
      return this.mismatch(location, wanted, value);
    const written = this.#spelling?.(location.path) ?? "";
    if (!/^[^x]*[.e]/i.test(written)) return value;
    return this.error(
      location,
      "type-mismatch",
      `'${location.path.at(-1)}' must be ${wanted}: write ${value}, not ${written}`,
    );
  }

  text(location: Location, value: Json | undefined): string | undefined {
    if (value === undefined || value === null) return undefined;
    return typeof value === "string" ? value : this.mismatch(location, "a string", value);
  }
}
