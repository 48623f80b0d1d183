import type { Json, JsonSchema, Receiver, RunResult, Wait } from "@graph/runtime";
import { toText } from "@graph/spec/json";
import { formFor, isMediaSchema } from "@graph/spec/plan";
import { DEFAULT_STORE, type DriveFlags, type RuntimeFlags } from "../flags.ts";
import { commandLine } from "../print/command-line.ts";
import { duration, indent, timestamp, valueText } from "../print/format.ts";
import { shownStore } from "../running/store-address.ts";

const MOST_SHOWN = 10;

/** With the flags that the run needs in order to go on as it began. */
function commandOn(
  command: string[],
  id: string,
  { store, mock, durability, out }: DriveFlags,
  more: string[],
  operands: string[] = [],
): string {
  // A password is never shown. If it came in GRAPH_STORE, the next command finds it there.
  const isKnown =
    store === DEFAULT_STORE || (store === process.env.GRAPH_STORE && shownStore(store) !== store);
  const carried = Object.entries({ store: isKnown ? undefined : shownStore(store), durability, mock, out });
  const flags = [
    ...more,
    ...carried.flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value])),
  ];
  const words = [id, ...operands];
  return commandLine(...command, ...(id.startsWith("-") ? [...flags, "--", ...words] : [...words, ...flags]));
}

export function resumeCommand(id: string, flags: DriveFlags, ...more: string[]): string {
  return commandOn(["resume"], id, flags, more);
}

export function forkCommand(id: string, flags: RuntimeFlags, from: string): string {
  return commandOn(["runs", "fork"], id, flags, ["--from", from, "--graph", "FILE"]);
}

export function question({ prompt, tool, args }: Wait): string {
  return tool === undefined ? prompt.trimEnd() : `${prompt}\n${indent(valueText(args))}`;
}

export interface Field {
  name: string;
  schema: JsonSchema;
  isRequired: boolean;
}

/** What a wait asks for besides its choice. With `choice`, it leaves out what only other choices need. */
export function fieldsOf(
  { form, choices, needs }: Pick<Wait, "form" | "choices" | "needs">,
  choice?: Json,
): Field[] {
  const needed = formFor({ form, needs }, choice)?.required;
  return Object.entries(form?.properties ?? {})
    .filter(([name]) => name !== "choice" || choices.length === 0)
    .filter(([name]) => needed?.includes(name) || !form?.required?.includes(name))
    .map(([name, schema]) => ({
      name,
      schema,
      isRequired: schema.default === undefined && (form?.required?.includes(name) ?? false),
    }));
}

const spelt = (value: Json): string => (value === null ? "null" : toText(value));

export function describeField({ name, schema, isRequired }: Field): string {
  const files = isMediaSchema(schema)
    ? "a file's path"
    : isMediaSchema(schema.items)
      ? "a list of paths"
      : undefined;
  const type = files ?? schema.enum?.map(spelt).join(" | ") ?? [schema.type ?? "any"].flat().join(" | ");
  const fallback = schema.default === undefined ? "optional" : `default ${JSON.stringify(schema.default)}`;
  return `${name} (${[type, isRequired ? undefined : fallback, schema.description].filter(Boolean).join(", ")})`;
}

function sampleOf({ name, schema }: Field): Json {
  if (isMediaSchema(schema)) return "<path>";
  const least = Number(schema.minimum ?? 0);
  const byType: Record<string, Json> = {
    integer: least,
    number: least,
    boolean: false,
    array: [],
    object: {},
  };
  return schema.enum?.[0] ?? byType[String(schema.type)] ?? `<${name}>`;
}

function answersTo(wait: Wait): string[] {
  return (wait.choices.length > 0 ? wait.choices : [undefined]).map((choice) => {
    const required = fieldsOf(wait, choice).filter(({ isRequired }) => isRequired);
    const values = Object.fromEntries(required.map((field) => [field.name, sampleOf(field)]));
    return choice !== undefined && required.length === 0 ? choice : JSON.stringify({ choice, ...values });
  });
}

function howToSend(id: string, { node, signal, output }: Receiver, flags: RuntimeFlags): string {
  const fields = fieldsOf({ form: output, choices: [] });
  const required = fields.filter(({ isRequired }) => isRequired);
  const data = JSON.stringify(Object.fromEntries(required.map((field) => [field.name, sampleOf(field)])));
  return [
    `"${node}" waits for the signal "${signal}".`,
    ...(fields.length > 0 ? [`Fields of its data: ${fields.map(describeField).join("; ")}`] : []),
    indent(commandOn(["send"], id, flags, [], [signal, data])),
  ].join("\n");
}

/** What a paused run waits for, each with the commands that answer it. */
export function instructions(
  { id, waiting, receiving = [], wakeAt }: RunResult,
  flags: RuntimeFlags,
): string {
  const blocks = waiting.slice(0, MOST_SHOWN).map((wait) => {
    const fields = fieldsOf(wait).map(describeField);
    const commands =
      wait.kind === "pause" && waiting.length === 1
        ? [resumeCommand(id, flags)]
        : answersTo(wait).map((answer) => resumeCommand(id, flags, "--answer", `${wait.id}=${answer}`));
    const form = fields.length > 0 ? [`Fields, in a JSON answer: ${fields.join("; ")}`] : [];
    // A question of several lines, such as one with a diff, would run into the commands.
    const gap = wait.prompt.trimEnd().includes("\n") ? [""] : [];
    return [question(wait), ...gap, ...form, indent(commands.join("\n"))].join("\n");
  });
  blocks.push(...receiving.slice(0, MOST_SHOWN - blocks.length).map((each) => howToSend(id, each, flags)));
  const more = waiting.length + receiving.length - MOST_SHOWN;
  if (more > 0) blocks.push(`${more} more wait. --json lists them all.`);
  if (wakeAt !== undefined) {
    const when = `${timestamp(wakeAt)} (in ${duration(wakeAt - Date.now())})`;
    blocks.push(`A delay or timeout ends at ${when}. Resume it then:\n${indent(resumeCommand(id, flags))}`);
  }
  return blocks.map((block) => `\n${block}`).join("\n");
}
