import { nodePlatform } from "@graph/runtime/internal";
import {
  beside,
  checkModel,
  type collectExtensions,
  type Given,
  NOTHING_GIVEN,
  type OpenFile,
  readGiven,
  reportRefusal,
} from "@graph/runtime/internal/evaluations";
import type { Diagnostic, Document } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { type EvalKeys, Place, type PlacedDocument, readDocument } from "@graph/spec/internal";
import type { LoadSubject, Subject } from "./graphs.ts";

const ROW_TIMEOUT_MS = 600_000;

export type Extensions = ReturnType<typeof collectExtensions>;

/** A variant that has been checked against its graph, and not yet against the data. */
export interface Draft {
  name: string;
  subject: Subject;
  given: Given;
}

export async function openDocument(
  file: string,
  diagnostics: Diagnostic[],
): Promise<PlacedDocument | undefined> {
  const text = await nodePlatform.readText(file);
  if (text === undefined) throw new GraphError("missing-file", `There is no file "${file}".`);
  return readDocument(text, file, diagnostics);
}

/** Those whose graphs could be loaded. */
export async function readVariants(
  keys: EvalKeys,
  { document, place }: PlacedDocument,
  loadSubject: LoadSubject,
  extensions: Extensions,
  diagnostics: Diagnostic[],
): Promise<Draft[]> {
  const written = place.at("variants");
  // A variant with no keys is null, which the shape leaves out.
  const { variants: raw } = document.value as { variants?: object };
  const listed = keys.variants ? written.keysInOrder({ ...raw, ...keys.variants }) : [];
  const shared = new Map<Subject, { given: Given; found: Diagnostic[] }>();
  const drafts: Draft[] = [];
  for (const name of listed.length > 0 ? listed : ["default"]) {
    const [own, at] = [{ ...keys.variants?.[name] }, written.at(name)];
    const graphAt = (own.graph === undefined ? place : at).at("graph");
    const subject = graphAt.damaged ? undefined : await loadSubject(own.graph ?? keys.graph, graphAt);
    if (!subject) continue;
    const base = shared.get(subject) ?? (await readShared(keys, document, subject));
    shared.set(subject, base);
    const given = await readGiven(own, at, base.given, subject.names, opener(document.file, diagnostics));
    const { model } = given;
    const modelAt = (own.model === undefined ? place : at).at("model");
    if (model !== undefined)
      reportRefusal(modelAt, () => checkModel(subject.names.program, extensions, model));
    drafts.push({ name, subject, given });
  }
  // The file's own keys serve all of its graphs, so a name is wrong only if none of them has it.
  const [first = [], ...others] = Array.from(shared.values(), ({ found }) => found);
  const isAlsoIn = ({ file, line, column }: Diagnostic, found: Diagnostic[]): boolean =>
    found.some((each) => each.file === file && each.line === line && each.column === column);
  diagnostics.push(...first.filter((each) => others.every((found) => isAlsoIn(each, found))));
  return drafts;
}

async function readShared(
  { input: _mapping, ...keys }: EvalKeys,
  document: Document,
  { names }: Subject,
): Promise<{ given: Given; found: Diagnostic[] }> {
  const found: Diagnostic[] = [];
  const base = { ...NOTHING_GIVEN, timeoutMs: ROW_TIMEOUT_MS };
  const given = await readGiven(keys, Place.top(document, found), base, names, opener(document.file, found));
  if (names.format?.checkVars) return { given, found };
  const declared = new Set(names.program.graphs.flatMap(({ vars }) => Object.keys(vars ?? {})));
  const vars = Object.fromEntries(Object.entries(given.vars).filter(([name]) => declared.has(name)));
  return { given: { ...given, vars }, found };
}

function opener(file: string, diagnostics: Diagnostic[]): OpenFile {
  return async (path, place) => {
    const script = await openDocument(beside(file, path), diagnostics).catch((error) => {
      if (!GraphError.is(error)) throw error;
      place.error(error.code, error.message);
    });
    return script ? { value: script.document.value, place: script.place } : undefined;
  };
}
