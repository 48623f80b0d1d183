import { basename } from "node:path";
import { nodePlatform } from "@graph/runtime/internal";
import {
  beside,
  checkModel,
  collectExtensions,
  reportRefusal,
  type TestOptions,
} from "@graph/runtime/internal/evaluations";
import { type Diagnostic, InvalidGraphError } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import {
  checkRowExpressions,
  type EvalKeys,
  eachString,
  type Place,
  placedWords,
  readEvalFile,
  tidyDiagnostics,
} from "@graph/spec/internal";
import type { Json } from "@graph/spec/json";
import type { DataFile } from "../data/data-file.ts";
import { parseData, readDataBytes } from "../data/read.ts";
import type { Evaluation } from "../types.ts";
import { type Subject, subjectLoader } from "./graphs.ts";
import { hasError } from "./reading.ts";
import { bindRows } from "./rows.ts";
import { readScores, type ScoreDraft } from "./scores.ts";
import { type Draft, openDocument, readVariants } from "./variants.ts";

/** An evaluation whose file has been checked against its graphs, with its data as it was read. */
export interface Opened {
  keys: EvalKeys;
  place: Place;
  variants: Draft[];
  scores: ScoreDraft[];
  models: string[];
  /** The columns that the file and its graphs name. */
  wanted: string[];
  data?: DataFile;
  diagnostics: Diagnostic[];
}

/** Checks all that can be checked without a run. Rejects with `invalid-graph`, which has the `diagnostics`. */
export async function readEvaluation(file: string, options: TestOptions = {}): Promise<Evaluation> {
  const opened = await openEvaluation(file, options);
  const { keys, models, data, diagnostics } = opened;
  const bound = data && bindRows({ ...opened, data });
  if (!bound || hasError(diagnostics)) throw new InvalidGraphError(tidyDiagnostics(diagnostics));
  return {
    file,
    name: basename(file).replace(/(\.eval)?\.ya?ml$/, ""),
    dataFile: data.file,
    ...bound,
    repeat: keys.repeat ?? 1,
    concurrency: keys.concurrency ?? 4,
    require: keys.require ?? {},
    limits: { maxCost: keys.limits?.max_cost, maxModelCalls: keys.limits?.max_model_calls },
    models,
    diagnostics: tidyDiagnostics(diagnostics),
  };
}

export async function openEvaluation(file: string, options: TestOptions): Promise<Opened> {
  const diagnostics: Diagnostic[] = [];
  const read = await openDocument(file, diagnostics);
  const keys = read && readEvalFile(read.document.value, read.place);
  if (!read || !keys) throw new InvalidGraphError(tidyDiagnostics(diagnostics));
  const { place } = read;
  const extensions = collectExtensions(nodePlatform, options);
  const variants = await readVariants(
    keys,
    read,
    subjectLoader(file, options, diagnostics),
    extensions,
    diagnostics,
  );
  const subjects = [...new Set(variants.map(({ subject }) => subject))];
  const scores = await readScores(keys, place, subjects, extensions);
  const models = placedWords(keys.models, place.at("models")).map(([model, at]) => {
    const program = subjects[0]?.names.program;
    if (program) reportRefusal(at, () => checkModel({ ...program, nodes: [] }, extensions, model));
    return model;
  });
  const wanted = [
    ...inputColumns(keys, place, subjects),
    ...scores.flatMap(({ uses }) => uses.map(({ column }) => column)),
  ];
  const opened = { keys, place, variants, scores, models, wanted, diagnostics };
  if (keys.data === undefined) return opened;
  try {
    const dataFile = beside(file, keys.data);
    return { ...opened, data: parseData(await readDataBytes(dataFile), dataFile, wanted) };
  } catch (error) {
    if (error instanceof InvalidGraphError) diagnostics.push(...error.diagnostics);
    else if (GraphError.is(error)) place.at("data").error(error.code, error.message);
    else throw error;
    return opened;
  }
}

function inputColumns({ input }: EvalKeys, place: Place, subjects: readonly Subject[]): string[] {
  const named: string[] = [];
  eachString(input as Json | undefined, place.at("input"), (text, at) =>
    named.push(...checkRowExpressions(text, "template", at, {}).map(({ column }) => column)),
  );
  return named.length > 0
    ? named
    : subjects.flatMap(({ graph }) => Object.keys(graph.plan.input.properties ?? {}));
}
