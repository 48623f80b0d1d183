import { basename } from "node:path";
import type { JsonSchema, Plan, ResumeOptions, Wait } from "@graph/runtime";
import { MOST_MEDIA_BYTES, onlyMediaField, withFiles } from "@graph/runtime/internal";
import { isObject, type Json } from "@graph/spec/json";
import { featuresOf, type GraphPlan, holdsMedia, isMediaSchema } from "@graph/spec/plan";
import { allNodes, childOf } from "../print/outline.ts";
import { readAtMost, readBytes } from "./text-file.ts";
import { parsePatch } from "./values.ts";

// On the command line, a text in a `media` field is a path from the working folder.

const MOST_MEGABYTES = MOST_MEDIA_BYTES / 2 ** 20;

const graphsIn = (graph: GraphPlan): GraphPlan[] => [
  graph,
  ...allNodes(graph).flatMap((node) => [childOf(node) ?? []].flat().flatMap(graphsIn)),
];

const isFiles = (field: JsonSchema | undefined): boolean =>
  isMediaSchema(field) || isMediaSchema(field?.items);

/** Whether `--input-file` gives the file itself, and not its text. */
export function takesOneFile(schema: JsonSchema): boolean {
  return isFiles(schema.properties?.[onlyMediaField(schema) ?? ""]);
}

/** It may be a pipe, or with `-` the standard input. */
export async function readInputFile(path: string): Promise<File> {
  const bytes = await (path === "-"
    ? readAtMost(process.stdin, MOST_MEGABYTES, "The input")
    : readBytes(path, MOST_MEGABYTES));
  return new File([bytes as Uint8Array<ArrayBuffer>], path === "-" ? "" : basename(path));
}

export const inputWithFiles = (schema: JsonSchema, given: unknown): unknown => withFiles(schema, given, ".");

function answerWithFiles(wait: Wait | undefined, given: unknown): unknown {
  const isChoice = typeof given === "string" && wait?.choices.length;
  return wait?.form && !isChoice ? inputWithFiles(wait.form, given) : given;
}

export function answersWithFiles(
  { answer, answers }: Pick<ResumeOptions, "answer" | "answers">,
  waiting: readonly Wait[],
): Pick<ResumeOptions, "answer" | "answers"> {
  if (!answers) return { answer: waiting.length === 1 ? answerWithFiles(waiting[0], answer) : answer };
  const waitOf = (id: string): Wait | undefined => waiting.find((wait) => wait.id === id);
  return {
    answers: Object.fromEntries(
      Object.entries(answers).map(([id, each]) => [id, answerWithFiles(waitOf(id), each)]),
    ),
  };
}

/** What `--set` writes. */
export function patchWithFiles(plan: Plan, texts: readonly string[]): Record<string, unknown> {
  const fields = graphsIn(plan).flatMap(({ state }) => state);
  const fieldOf = (name: string): Plan["state"][number] | undefined =>
    fields.find((each) => each.name === name);
  const patch = parsePatch(texts, (name) => isFiles(fieldOf(name)?.schema));
  const schemas = Object.entries(patch).map(([name, given]) => {
    const { schema, reduce } = fieldOf(name) ?? {};
    return [name, (reduce === "append" && !Array.isArray(given) ? schema?.items : schema) ?? {}];
  });
  return inputWithFiles({ properties: Object.fromEntries(schemas) }, patch) as Record<string, unknown>;
}

export function signalWithFiles(plan: Plan, name: string, data: Json | undefined): unknown {
  const { output } =
    graphsIn(plan)
      .flatMap(allNodes)
      .map((node) => featuresOf(featuresOf(node).items?.each ?? node))
      .find(({ signal, output }) => signal === name && holdsMedia(output)) ?? {};
  return output && isObject(data) ? inputWithFiles(output, data) : data;
}
