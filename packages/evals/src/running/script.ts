import type { Graph, RuntimeOptions } from "@graph/runtime";
import { type Given, GraphIndex, NOTHING_GIVEN, type OpenFile, programOf, readGiven } from "@graph/runtime/internal/evaluations";
import { GraphError } from "@graph/spec/errors";
import type { GivenKeys, Place } from "@graph/spec/internal";
import type { Json } from "@graph/spec/json";
import { compileValue, loadPatternsFor } from "@graph/spec/plan";
import { scopeOf } from "../scoring/scope.ts";
import type { Row, Variant } from "../types.ts";

const SCRIPT_KEYS = ["mock", "tools", "answers", "pauses", "live", "memory", "thread"] as const;

interface Written {
  /** Any mapping that has the keys of a script, and where it is. */
  keys: Pick<GivenKeys, (typeof SCRIPT_KEYS)[number]>;
  place: Place;
  graph: Graph;
  rows: readonly Row[];
  /** Reads the files that `mock` names. */
  open: OpenFile;
  formats?: RuntimeOptions["formats"];
  /** Tells whether a mistake has been reported, which each further row would only repeat. */
  hasErrors(): boolean;
}

/** Checks a script as a test's is checked, for each row if it has placeholders. It reports mistakes at `place`. */
export async function readScript({ keys, place, graph, rows, open, formats, hasErrors }: Written): Promise<NonNullable<Variant["scriptOf"]>> {
  const names = new GraphIndex(await programOf(graph.plan, graph.dir), formats);
  const files = new Map<string, ReturnType<OpenFile>>();
  const openOnce: OpenFile = (path, at) => files.get(path) ?? (files.set(path, open(path, at)).get(path) as ReturnType<OpenFile>);
  const written = Object.fromEntries(SCRIPT_KEYS.flatMap((key) => (keys[key] === undefined ? [] : [[key, keys[key] as Json]])));
  const read = (script: object): Promise<Given> => readGiven(script, place, NOTHING_GIVEN, names, openOnce);
  const { live, ...templates } = written;
  if (!JSON.stringify(templates).includes("{{")) {
    const given = await read(written);
    return async () => given;
  }

  await loadPatternsFor(templates);
  let key = "";
  const renderers = Object.entries(templates).map(([name, value]) => {
    let render: ReturnType<typeof compileValue> | undefined;
    return (row: Row): [string, Json] => {
      key = name;
      render ??= compileValue(value);
      return [name, render(scopeOf({ row: row.values }))];
    };
  });
  const scriptOf = async (row: Row): Promise<Given> => read({ ...Object.fromEntries(renderers.map((render) => render(row))), live });
  for (const row of hasErrors() ? [] : rows) {
    await scriptOf(row).catch((error) => {
      if (!GraphError.is(error)) throw error;
      place.at(key).error(error.code, error.message);
    });
    if (!hasErrors()) continue;
    place.at(key).warning("invalid-row", `The script was filled in from the row on line ${row.line} of the data.`, { key: true });
    break;
  }
  return scriptOf;
}
