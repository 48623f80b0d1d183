import { createInterface } from "node:readline";
import type { Json, Wait } from "@graph/runtime";
import { didYouMean, messageOf } from "@graph/spec/errors";
import { compileSchema, holdsMedia } from "@graph/spec/plan";
import { inputWithFiles } from "../inputs/media.ts";
import { jsonOrText } from "../inputs/values.ts";
import { note, styled } from "../print/streams.ts";
import { describeField, type Field, fieldsOf, question } from "./instructions.ts";

type ReadLine = (prompt: string) => Promise<string>;

type Answer = Record<string, unknown>;

class NoAnswer extends Error {}

/** Undefined if the person ends the input, or the signal aborts. */
export async function ask(wait: Wait, signal: AbortSignal): Promise<Answer | undefined> {
  note(`\n${question(wait)}`, "bold");
  note("Ctrl-D leaves the run paused. Ctrl-C cancels it.", "dim");
  const terminal = createInterface({ input: process.stdin, output: process.stderr, signal });
  // While a line is being edited, Ctrl-C is only a key.
  terminal.on("SIGINT", () => {
    note("");
    process.emit("SIGINT", "SIGINT");
  });
  const lines = terminal[Symbol.asyncIterator]();
  const readLine: ReadLine = async (prompt) => {
    terminal.setPrompt(styled(`${prompt}: `, "cyan"));
    terminal.prompt();
    const { done, value } = await lines.next();
    if (done) throw new NoAnswer();
    return value.trim();
  };
  try {
    return await fillIn(wait, readLine);
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    note("");
    return undefined;
  } finally {
    terminal.close();
  }
}

async function fillIn(wait: Wait, readLine: ReadLine): Promise<Answer> {
  const answer = new Map<string, unknown>();
  if (wait.choices.length > 0) answer.set("choice", await askChoice(wait.choices, readLine));
  // Only a rejection's reason goes back to the model.
  const fields =
    wait.kind === "approval" && answer.get("choice") === "approve"
      ? []
      : fieldsOf(wait, answer.get("choice") as string | undefined);
  if (wait.choices.length + fields.length === 0) await readLine("Press Enter to go on");
  for (const field of fields) {
    const value = await askField(field, readLine);
    if (value !== undefined) answer.set(field.name, value);
  }
  return Object.fromEntries(answer);
}

/** There is no default: a stray Enter must never approve anything. */
async function askChoice(choices: readonly string[], readLine: ReadLine): Promise<string> {
  for (;;) {
    const text = await readLine(choices.join(" / "));
    const begun = choices.filter(
      (choice) => text !== "" && choice.toLowerCase().startsWith(text.toLowerCase()),
    );
    const choice = choices.includes(text) ? text : begun.length === 1 ? begun[0] : undefined;
    if (choice !== undefined) return choice;
    note(`That is not one of the choices.${didYouMean(text, choices)}`, "red");
  }
}

async function askField(field: Field, readLine: ReadLine): Promise<unknown> {
  const conform = compileSchema(field.schema);
  for (;;) {
    const text = await readLine(describeField(field));
    if (text === "" && !field.isRequired) return undefined;
    try {
      if (text !== "" && holdsMedia(field.schema)) {
        const files = inputWithFiles({ properties: { files: field.schema } }, { files: typed(text, field) });
        return (files as Answer).files;
      }
      const { value, problems } = conform(typed(text, field));
      if (text !== "" && problems.length === 0) return value;
      note(text === "" ? "This field needs a value." : problems.join(" "), "red");
    } catch (error) {
      note(messageOf(error), "red");
    }
  }
}

function typed(text: string, { schema }: Field): Json {
  if (schema.type === "boolean" && /^(y|yes|n|no)$/i.test(text)) return /^y/i.test(text);
  if (holdsMedia(schema) && !/^["[{]/.test(text)) return text;
  return [schema.type].flat().includes("string") || schema.enum?.includes(text)
    ? text
    : jsonOrText(text, "The answer");
}
