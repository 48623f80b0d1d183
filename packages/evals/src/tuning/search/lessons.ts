import { isSame, valueAt, withValue } from "@graph/spec/internal";
import { canonicalJson, isObject, type Json, type JsonSchema, toText } from "@graph/spec/json";
import { compileSchema } from "@graph/spec/plan";
import type { Row, RowResult } from "../../types.ts";
import type { Label } from "../labels.ts";
import type { Site } from "../source/sites.ts";
import { ask, modelOf } from "./ask.ts";
import { type Candidate, scoreOf } from "./candidate.ts";
import { exchangesAt } from "./exchanges.ts";
import type { Exchange, Search } from "./search.ts";

/** What may become an example. */
export interface Lesson extends Exchange {
  row: Row;
  /** Its choice, its labels or its fields of few values. Empty if answers have no kinds. */
  kind: string;
  /** The fields that a label has put right, if the rest of the answer is missing or was written for the wrong ones. */
  corrected?: Field[];
}

/** A part of a node's answer that becomes a labelled part of the output. */
type Field = Label;

interface Visited {
  row: Row;
  run: RowResult;
  visits: Exchange[];
}

/** Of the best score that any run got. */
const GOOD = 0.9;
/** A journal has this where a text held a credential. Neither may go into the user's file. */
const CREDENTIAL_MARK = "\uFDD0";

/** The node's answers in runs that scored well, and its answers in other runs as the rows' labels put them right. */
export async function lessonsOf(search: Search, site: Site, teacher: Candidate): Promise<Lesson[]> {
  const seen: Visited[] = [];
  for (const row of search.learn) {
    const [run] = teacher.runsOf([row]).toSorted((a, b) => scoreOf(b) - scoreOf(a));
    if (run) seen.push({ row, run, visits: await exchangesAt(search, site, run) });
  }
  const top = Math.max(...seen.map(({ run }) => scoreOf(run)));
  const fields = search.labels.flatMap((label) => fieldFor(label, site, seen) ?? []);
  const kindPaths = fields.length > 0 ? fields.map(({ path }) => path) : pathsOfKinds(site.schema);
  const conform = site.schema && compileSchema(site.schema);
  // The earlier turns of a loop wrote drafts that were sent back. But each choice on the way led to the result.
  const takesAll =
    site.node.choices !== undefined || site.names.some((name) => name.split("/").includes("each"));

  return seen
    .flatMap(({ row, run, visits }): Omit<Lesson, "kind">[] => {
      const last = visits.at(-1);
      if (!last) return [];
      const labelOf = ({ of }: Field): Json => of(row, run.output);
      const wrong = fields.filter((field) => !isSame(valueAt(last.answer, field.path), labelOf(field)));
      if (wrong.length > 0) {
        if (wrong.some((field) => labelOf(field) === null || labelOf(field) === "")) return [];
        const answer = wrong.reduce(
          (value, field) => withValue(value, field.path, labelOf(field)),
          last.answer,
        );
        const isWhole = !hasOtherFields(answer, fields) && !conform?.(answer).problems.length;
        return [{ row, prompt: last.prompt, answer, ...(!isWhole && { corrected: fields }) }];
      }
      const isAllLabelled = fields.length > 0 && !hasOtherFields(last.answer, fields);
      if (top > 0 && scoreOf(run) >= top * GOOD)
        return (takesAll ? visits : [last]).map((each) => ({ row, ...each }));
      return isAllLabelled ? [{ row, ...last }] : [];
    })
    .filter(({ prompt, answer, corrected }) => {
      const parts = corrected?.map(({ path }) => ({
        value: valueAt(answer, path),
        type: typeAt(site.schema, path),
      }));
      if (parts)
        return (
          prompt.trim() !== "" &&
          parts.every(({ value = null, type }) => compileSchema(type)(value).problems.length === 0)
        );
      const fits = conform
        ? conform(answer).problems.length === 0
        : typeof answer === "string" && answer.trim() !== "";
      return fits && prompt.trim() !== "";
    })
    .filter(({ prompt, answer }) => !JSON.stringify([prompt, answer]).includes(CREDENTIAL_MARK))
    .map((lesson) => ({
      ...lesson,
      kind: kindPaths.map((path) => canonicalJson(valueAt(lesson.answer, path) ?? null)).join(),
    }));
}

/** Finds the part of the node's answer that was the labelled output in every run, whatever lay between them. */
function fieldFor(
  { path: wanted, of }: Label,
  { schema }: Site,
  seen: readonly Visited[],
): Field | undefined {
  const pairs = seen.flatMap(({ run, visits }) => {
    const last = visits.at(-1);
    return last && last.answer !== null && !run.error
      ? { answer: last.answer, output: valueAt(run.output, wanted) }
      : [];
  });
  const isNamesake = (path: string[]): boolean => path.at(-1) === wanted.at(-1);
  // A model that never gives a usable answer leaves only the name to go by.
  if (pairs.length === 0) {
    const path = schema && wanted.length > 0 ? pathsIn(schema).find(isNamesake) : undefined;
    return path && { path, of };
  }
  const outputs = new Set(pairs.map(({ output }) => canonicalJson(output ?? null)));
  // Two flags or numbers that never vary may be equal by chance.
  const isTelling = outputs.size > 1 || typeof pairs[0]?.output === "string";
  const matching = pathsIn(schema).filter((path) =>
    pairs.every(({ answer, output }) => output !== undefined && isSame(valueAt(answer, path), output)),
  );
  const path = matching.find(isNamesake) ?? (isTelling ? matching[0] : undefined);
  return path && { path, of };
}

const pathsIn = (schema: JsonSchema | undefined): string[][] => [
  [],
  ...Object.entries(schema?.properties ?? {}).flatMap(([name, inner]) =>
    pathsIn(inner).map((path) => [name, ...path]),
  ),
];

const typeAt = (schema: JsonSchema | undefined, path: readonly string[]): JsonSchema =>
  path.reduce<JsonSchema>((type, name) => type.properties?.[name] ?? {}, schema ?? {});

const pathsOfKinds = (schema: JsonSchema | undefined): string[][] =>
  Object.entries(schema?.properties ?? {})
    .filter(([, field]) => field.enum !== undefined || field.type === "boolean")
    .map(([name]) => [name]);

function hasOtherFields(answer: Json, fields: readonly Field[], at: string[] = []): boolean {
  if (fields.some(({ path }) => isSame(path, at))) return false;
  if (!isObject(answer)) return answer !== "" && answer !== null;
  return Object.entries(answer).some(([name, inner]) => hasOtherFields(inner, fields, [...at, name]));
}

/** A reason that argues for the wrong label would teach the wrong thing, so the model answers again, knowing the right one. */
export async function completed(search: Search, site: Site, lesson: Lesson): Promise<Lesson | undefined> {
  const { corrected, ...rest } = lesson;
  if (!corrected) return lesson;
  const model = modelOf(search, site);
  if (model === undefined) return undefined;
  const facts = corrected.map(({ path }) => `"${path.join(".")}" is ${toText(valueAt(lesson.answer, path))}`);
  const prompt = `${lesson.prompt}\n\nIn the right answer, ${facts.join(" and ")}. Give that answer in full, as if you had found it yourself.`;
  const { system, temperature, maxTokens } = site.settings;
  const answer = await ask(search, site, prompt, {
    model,
    temperature,
    system: system?.includes("{{") ? undefined : system,
    output: site.schema,
    answerTokens: maxTokens,
  });
  const agrees = corrected.every(({ path }) => isSame(valueAt(answer, path), valueAt(lesson.answer, path)));
  return answer !== undefined && agrees ? { ...rest, answer } : undefined;
}
