import type * as v from "valibot";
import { describeValue } from "../errors/describe.ts";
import { getOwn, isList, isObject, type Json, type JsonObject, toText } from "../json/values.ts";
import type { Place } from "../v1/place.ts";
import { readShape } from "../v1/read-shape.ts";
import {
  type CaseKeys,
  caseShape,
  type ExpectKeys,
  expectShape,
  fileShape,
  type GivenKeys,
  givenShape,
} from "./shape.ts";
import { CASE_SPELLINGS, EXPECT_SPELLINGS, respell, STATUS_SPELLINGS, usualWord } from "./spellings.ts";

export interface WrittenGiven {
  given: GivenKeys;
  place: Place;
}

export interface WrittenCase extends WrittenGiven {
  name: string;
  expect: ExpectKeys;
  /** Why it is not run, which may be empty. */
  skip?: string;
}

export interface TestFile {
  graph?: string;
  /** What every case starts from. The later wins. */
  defaults: WrittenGiven[];
  cases: WrittenCase[];
}

const AT_KEY = { key: true };

/** The well-formed parts of a file, which has `cases`, or is a list of cases, or is one case. The rest is reported. */
export function readTestFile(value: Json, place: Place): TestFile {
  if (isList(value)) return { defaults: [], cases: readCases(value, place) };
  if (!isObject(value)) {
    place.error(
      "type-mismatch",
      `A test file has a list of cases under "cases". This is ${value === null ? "empty" : describeValue(value)}.`,
    );
    place.drop();
    return { defaults: [], cases: [] };
  }
  const { graph, defaults, cases, ...keys } = readKeys(fileShape, value, place);
  const shared = place.at("defaults");
  const file = {
    // `graph: 1` is how a graph's own file starts, and names nothing.
    graph: typeof graph === "string" ? graph : undefined,
    defaults: defaults ? [{ given: readKeys(givenShape, defaults as Json, shared), place: shared }] : [],
  };
  if (cases === undefined) return { ...file, cases: [caseOf(keys, place, "case 1")] };
  if (keys.expect !== undefined)
    place.at("expect").error("unknown-key", 'Each of the "cases" has its own "expect".', AT_KEY);
  const listed = readCases(cases as Json, place.at("cases"));
  return {
    graph: file.graph,
    defaults: [{ given: keys, place }, ...file.defaults],
    cases: listed.map((test) => ({ ...test, skip: test.skip ?? reasonOf(keys.skip) })),
  };
}

function readKeys<S extends v.GenericSchema>(shape: S, value: Json, place: Place): Partial<v.InferOutput<S>> {
  const advice = (key: string): string | undefined =>
    getOwn(expectShape.entries, usualWord(key, EXPECT_SPELLINGS)) && ' It goes under the "expect" of a case.';
  return readShape(shape, respell(value, CASE_SPELLINGS, place), place, advice) ?? {};
}

function readCases(written: Json, place: Place): WrittenCase[] {
  const named = isList(written)
    ? written.map((value, position) => ({ value, at: place.at(position), name: `case ${position + 1}` }))
    : (isObject(written) ? place.keysInOrder(written) : []).map((name) => ({
        value: getOwn(written as JsonObject, name) ?? {},
        at: place.at(name),
        name,
      }));
  if (named.length === 0) place.error("type-mismatch", "There are no cases here. List at least one.");
  const taken = new Set<string>();
  return named.flatMap(({ value, at, name }) => {
    if (!isObject(value)) {
      at.error(
        "type-mismatch",
        `A case has keys such as "input" and "expect". This is ${describeValue(value)}.`,
      );
      return [];
    }
    const test = caseOf(readKeys(caseShape, value, at), at, name);
    if (taken.has(test.name))
      at.at("name").error("conflicting-keys", `An earlier case is named "${test.name}" too. Rename one.`);
    taken.add(test.name);
    return test;
  });
}

function reasonOf(skip: CaseKeys["skip"]): string | undefined {
  if (typeof skip === "string") return skip.trim();
  return skip ? "" : undefined;
}

function caseOf(
  { name, description, skip, expect, ...given }: CaseKeys,
  place: Place,
  fallback: string,
): WrittenCase {
  return {
    name: String(name ?? description?.trim() ?? fallback),
    skip: reasonOf(skip),
    given,
    expect: readExpect((expect ?? {}) as JsonObject, place.at("expect")),
    place,
  };
}

function readExpect(written: JsonObject, place: Place): ExpectKeys {
  const keys = respell(written, EXPECT_SPELLINGS, place) as JsonObject;
  const status = typeof keys.status === "string" && { status: usualWord(keys.status, STATUS_SPELLINGS) };
  const expect = readShape<ExpectKeys>(expectShape, { ...keys, ...status }, place) ?? {};
  return { ...expect, path: nodeList(expect.path), waiting: nodeList(expect.waiting) };
}

/** Nodes in a line of text, as in `a -> b`, become a list. */
function nodeList(written: unknown): unknown {
  if (written === undefined || isObject(written)) return written;
  if (typeof written === "string") return written.split(/->|[→>,\s]/).filter(Boolean);
  return [written ?? []].flat().map((name) => (isObject(name) ? name : toText(name as Json)));
}
