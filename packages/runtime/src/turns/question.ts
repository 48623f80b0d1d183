import type { ErrorInfo } from "@graph/spec/errors";
import { getOwn, isList, isObject, type Json, type JsonObject, toText, weightOf } from "@graph/spec/json";
import { featuresOf, type GraphPlan, type PlanNode } from "@graph/spec/plan";
import type { PromptEvent } from "../events.ts";

const USUAL_FIELDS = ["message", "task", "question", "messages"];
/** A history has room for few files, so larger ones are only named. */
const LARGEST_FILES = 1_000_000;

const isUsers = (message: Json | undefined): message is JsonObject =>
  isObject(message) && message.role === "user" && message.content !== undefined;

/** Other fields, such as a customer's id, may not be meant for a model. */
function inInput(plan: GraphPlan, talkers: readonly PlanNode[], input: JsonObject): JsonObject | undefined {
  const prompts = talkers.map((node) => featuresOf(node).chat?.prompt ?? "").join(" ");
  const read = Array.from(prompts.matchAll(/\binput\.(\w+)/g), ([, name]) => name as string);
  const fields = Object.keys(input);
  for (const name of [...USUAL_FIELDS, ...read.reverse(), ...(fields.length === 1 ? fields : [])]) {
    const value = getOwn(input, name);
    const last = isList(value) ? value.at(-1) : value;
    if (isUsers(last)) return last;
    if (typeof value === "string" && value !== "") return { role: "user", content: value };
  }
  const [only, ...others] = plan.input.required ?? [];
  const value = only !== undefined && others.length === 0 ? getOwn(input, only) : undefined;
  return typeof value === "string" && value !== "" ? { role: "user", content: value } : undefined;
}

export function inPrompt({ text, attachments }: PromptEvent): JsonObject | undefined {
  if (!attachments) return text === "" ? undefined : { role: "user", content: text };
  const fit = weightOf(attachments) <= LARGEST_FILES;
  const files = attachments.map(
    (file): JsonObject =>
      fit ? { type: "file", ...file } : { type: "text", text: `[${file.name ?? file.mediaType}]` },
  );
  return { role: "user", content: [...(text === "" ? [] : [{ type: "text", text }]), ...files] };
}

/** A model or its vendor gives these for a file that it cannot take. */
const REFUSED = new Set([
  "bad-request",
  "content-filter",
  "invalid-message",
  "too-large",
  "unsupported-attachment",
]);

/** Files that may have failed their turn are only named. Otherwise they would fail every later turn too. */
export function withoutRefusedFiles(question: JsonObject, error: ErrorInfo | undefined): JsonObject {
  if (!REFUSED.has(error?.code ?? "") || !isList(question.content)) return question;
  const content = question.content.map((part) =>
    isObject(part) && part.type !== "text"
      ? {
          type: "text",
          text: `[Not read: ${toText(part.name ?? part.filename ?? part.mediaType ?? "a file")}]`,
        }
      : part,
  );
  return { ...question, content };
}

interface Sources {
  input: JsonObject;
  /** That of the first agent, if one began. */
  prompt: PromptEvent | undefined;
  /** What the run had added to the history. */
  written: readonly Json[];
}

/** The user's message of a turn that did not finish, as near as can be to what the finished turn would have stored. */
export function questionOf(
  plan: GraphPlan,
  talkers: readonly PlanNode[],
  { input, prompt, written }: Sources,
): JsonObject {
  const given = inInput(plan, talkers, input);
  const stored = written.filter(isUsers);
  const asked = prompt && inPrompt(prompt);
  const copy = prompt?.attachments ? undefined : stored.findLast(({ content }) => content === given?.content);
  return copy ?? asked ?? stored.at(-1) ?? given ?? { role: "user", content: "[A message without text.]" };
}
