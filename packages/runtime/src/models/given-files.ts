import { GraphError } from "@graph/spec/errors";
import { getOwn, isList, isObject, type JsonObject, toJson } from "@graph/spec/json";
import { featuresOf, type GraphPlan, type PlanNode } from "@graph/spec/plan";
import type { GivenFile } from "../events.ts";
import type { Job } from "../jobs/job.ts";
import type { Program } from "../program.ts";
import { type Content, readContent } from "./history/parts.ts";

// The files that come with a run's input, such as the photo in a chat's message.

const QUOTE = /\{\{\s*(?:input(?:\.(\w+))?|(previous))\s*\}\}/g;

const contentOf = (files: readonly GivenFile[]): Content =>
  readContent(files.map((file) => ({ ...file, type: "file" })));

/** A node whose input has a known size is left out, since the graph's bounds on cost rest on that size. */
function takesFiles(node: PlanNode, { input, start }: GraphPlan): boolean {
  const { chat, attach, items } = featuresOf(node);
  if (items) return takesFiles(items.each, { input, start } as GraphPlan);
  if (!chat || attach !== undefined) return false;
  const { prompt = "", history, maxInputChars } = chat;
  const { properties = {} } = input;
  return [...prompt.matchAll(QUOTE)].some(([, field, previous]) => {
    if (previous && !start.includes(node.id)) return false;
    const quoted = field === undefined ? Object.values(properties) : [getOwn(properties, field) ?? {}];
    const texts = quoted.filter((schema) => (schema.type ?? "string") === "string" && !schema.enum);
    if (history !== undefined) return texts.length > 0;
    return maxInputChars === undefined && texts.some(({ maxLength }) => maxLength === undefined);
  });
}

export function checkFiles({ graphs, plan }: Program, given: unknown): GivenFile[] | undefined {
  const list = toJson(given, '"files"');
  const isFile = (file: JsonObject): boolean =>
    "url" in file &&
    Object.entries(file).every(
      ([key, value]) => ["url", "mediaType", "filename"].includes(key) && typeof value === "string",
    );
  if (!isList(list) || !list.every((file) => isObject(file) && isFile(file)))
    throw new GraphError("invalid-call", '"files" must be a list of { url, mediaType?, filename? }.');
  if (list.length === 0) return undefined;
  const files = list as unknown as GivenFile[];
  try {
    contentOf(files);
  } catch (error) {
    if (!GraphError.is(error)) throw error;
    throw new GraphError("invalid-input", `"files" ${error.message}.`);
  }
  if (graphs.some((graph) => graph.plan.nodes.some((node) => takesFiles(node, graph.plan)))) return files;
  throw new GraphError(
    "invalid-input",
    `The graph "${plan.name}" takes no files. They go to an agent whose prompt has the input's text, such as "{{ input.message }}".`,
  );
}

/** What this visit's prompt gets of them. A child graph gets them if it was handed the text that they came with. */
export function givenFilesFor({ visit, services }: Job): Pick<Content, "texts" | "attachments"> | undefined {
  const { files, input } = services.run.start;
  const { frame, node } = visit;
  if (!files || !takesFiles(node.plan, frame.graph.plan)) return undefined;
  const given = Object.values(input);
  const hasText = Object.values(frame.input).some((each) => typeof each === "string" && given.includes(each));
  return hasText ? contentOf(files) : undefined;
}
