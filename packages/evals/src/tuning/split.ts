import { GraphError } from "@graph/spec/errors";
import { canonicalJson, getOwn, type Json, mapTexts } from "@graph/spec/json";
import type { Row, Variant } from "../types.ts";
import type { Label } from "./labels.ts";
import { groupBy, type Random, shuffled } from "./random.ts";

export interface Split {
  /** Examples come from these, and the rewriter reads them. */
  learn: Row[];
  /** Candidates are compared on these. */
  compare: Row[];
  /** Only the final measurement sees these. */
  aside: Row[];
}

const FEWEST_ROWS = 20;
const MOST = { learn: 100, compare: 100, aside: 500 };
/** A column with fewer rows for each value than this names no kinds. */
const ROWS_PER_KIND = 3;

/** Each part has the kinds of row in their true shares, and so does any first part of it. */
export function splitRows(
  rows: readonly Row[],
  variant: Variant,
  labels: readonly Label[],
  random: Random,
): { split: Split; duplicates: number } {
  const distinct = withoutDuplicates(rows, variant);
  const count = distinct.length;
  if (count < FEWEST_ROWS) {
    throw new GraphError(
      "too-few-rows",
      `Tuning needs at least ${FEWEST_ROWS} rows with different inputs, so that some can be kept aside, and the data has ${count}. Add rows: a hundred can show a gain of about 0.2.`,
    );
  }
  const aside = Math.max(Math.ceil(count / 3), Math.min(FEWEST_ROWS, Math.floor(count / 2)));
  const compare = Math.floor((count - aside) / 2);
  const ordered = evenlyMixed(kindsOf(distinct, labels), random);
  const split = {
    aside: ordered.slice(0, aside).slice(0, MOST.aside),
    compare: ordered.slice(aside, aside + compare).slice(0, MOST.compare),
    learn: ordered.slice(aside + compare).slice(0, MOST.learn),
  };
  return { split, duplicates: rows.length - count };
}

/** A copy on the other side would give the answer away, and one on the same side would pass for more evidence. */
function withoutDuplicates(rows: readonly Row[], { inputOf }: Variant): Row[] {
  const plain = (text: string): string => text.normalize().toLowerCase().replace(/\s+/g, " ").trim();
  const keyOf = (row: Row): string => canonicalJson(mapTexts(inputOf(row), plain));
  return groupBy(rows, keyOf).map(([first]) => first as Row);
}

/** By the labels, or else by the column with the fewest values. */
function kindsOf(rows: readonly Row[], labels: readonly Label[]): Row[][] {
  const by = (cellOf: (row: Row) => Json): Row[][] => groupBy(rows, (row) => canonicalJson(cellOf(row)));
  const others = Object.keys(rows[0]?.values ?? {})
    .map((column) => by(({ values }) => getOwn(values, column) ?? null))
    .sort((a, b) => a.length - b.length);
  return (
    [by((row) => labels.map(({ of }) => of(row))), ...labels.map(({ of }) => by(of)), ...others].find(
      ({ length }) => length > 1 && length * ROWS_PER_KIND <= rows.length,
    ) ?? [[...rows]]
  );
}

/** Spreads each kind evenly over the whole list. */
function evenlyMixed(kinds: readonly Row[][], random: Random): Row[] {
  return kinds
    .flatMap((kind) =>
      shuffled(kind, random).map((row, at) => ({ row, place: (at + random()) / kind.length })),
    )
    .sort((a, b) => a.place - b.place)
    .map(({ row }) => row);
}
