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
export interface Spot {
  path: Path;
  label: string;
}

export const at = ({ path, label }: Spot, ...steps: Path): Spot => ({ path: [...path, ...steps], label });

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

  error({ path, label }: Spot, code: string, message: string): undefined {
    this.errors++;
    this.problems.push({ code, severity: "error", message: `${label}: ${message}`, path });
  }

  warning({ path, label }: Spot, code: string, message: string): void {
    this.problems.push({ code, severity: "warning", message: `${label}: ${message}`, path });
  }

  mismatch(spot: Spot, wanted: string, value: Json | undefined): undefined {
    const key = spot.path.at(-1);
    const subject = typeof key === "string" ? `'${key}' ` : "";
    return value === undefined
      ? this.error(spot, "missing-key", `${subject}is missing; it must be ${wanted}`)
      : this.error(spot, "type-mismatch", `${subject}must be ${wanted}, not ${describeValue(value)}`);
  }

  /** Undefined if it is absent, null or wrong. */
  integer(spot: Spot, value: Json | undefined, least: number): number | undefined {
    if (value === undefined || value === null) return undefined;
    const wanted = `an integer of at least ${least}`;
    if (typeof value !== "number" || !Number.isSafeInteger(value) || value < least)
      return this.mismatch(spot, wanted, value);
    const written = this.#spelling?.(spot.path) ?? "";
    if (!/^[^x]*[.e]/i.test(written)) return value;
    return this.error(
      spot,
      "type-mismatch",
      `'${spot.path.at(-1)}' must be ${wanted}: write ${value}, not ${written}`,
    );
  }

  text(spot: Spot, value: Json | undefined): string | undefined {
    if (value === undefined || value === null) return undefined;
    return typeof value === "string" ? value : this.mismatch(spot, "a string", value);
  }
}
