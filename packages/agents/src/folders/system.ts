import { basename, join } from "node:path";
import { readText } from "@graph/plugin-files";
import { parseDocument } from "@graph/spec";
import { GraphError, messageOf } from "@graph/spec/errors";
import { compilePattern } from "@graph/spec/internal";
import { isObject, type JsonSchema, toText } from "@graph/spec/json";
import { compileSchema } from "@graph/spec/plan";
import type { Entry } from "../context/entry.ts";
import type { Constraint } from "../turns/plan.ts";
import { byName, isTemporary, pathsIn, statAll } from "./files.ts";
import type { PassedOver } from "./passed-over.ts";

export const SKILL_FILE = "SKILL.md";
const USUAL_PATTERN = "out-{timestamp}.txt";

export interface Skill {
  name: string;
  description: string;
  body: string;
}

export function skillIn(text: string): Skill | undefined {
  const [whole, head = ""] = /^\s*---[ \t]*\n([\s\S]*?)\n---[ \t]*(?:\n|$)/.exec(text) ?? [];
  if (!whole) return undefined;
  const fields = parseDocument(head, SKILL_FILE).document?.value;
  // Descriptions often hold a colon, which YAML refuses.
  const field = (key: string): string =>
    (isObject(fields) ? toText(fields[key]) : (new RegExp(`^${key}:(.*)`, "m").exec(head)?.[1] ?? "")).trim();
  const [name, description] = [field("name"), field("description")];
  return name && description ? { name, description, body: text.slice(whole.length).trim() } : undefined;
}

export interface Instructions {
  entries: Entry[];
  constraint?: Constraint;
  /** The pattern for the output file's name. */
  pattern: string;
}

async function constraintIn(path: string): Promise<Pick<Instructions, "constraint" | "pattern">> {
  const [, pattern = "", given] = /^\.schema-(.+?)(?:@(\w+))?$/.exec(basename(path)) ?? [];
  const kind = given ?? (pattern.endsWith(".json") ? "json" : "");
  const text = (await readText(path)).trim();
  try {
    if (text === "") throw new Error("It is empty.");
    if (isTemporary(pattern)) throw new Error("An output of that name would be taken for a temporary file.");
    if (kind === "lark" || kind === "llg") return { pattern, constraint: { grammar: text } };
    if (kind === "regex") return compilePattern(text) && { pattern, constraint: { regex: text } };
    if (kind !== "json") throw new Error("End its name with .json, or with @json, @regex, @lark or @llg.");
    const schema: JsonSchema = JSON.parse(text);
    // JSON.parse says nothing of a repeated key, or of nesting past the limit.
    const [problem] = parseDocument(text, path).diagnostics;
    if (problem) throw new Error(`Line ${problem.line}: ${problem.message}`);
    if (!isObject(schema)) throw new Error("It must hold a JSON Schema.");
    compileSchema(schema);
    return { pattern, constraint: { schema: schema.properties ? { type: "object", ...schema } : schema } };
  } catch (error) {
    throw new GraphError("invalid-config", `${path} cannot constrain the output. ${messageOf(error)}`);
  }
}

/** In order of name, which unlike a file's times is the same in every copy. A folder with a SKILL.md counts as that file. */
export async function readSystem(folders: readonly string[], passedOver?: PassedOver): Promise<Instructions> {
  const instructions: Instructions = { entries: [], pattern: USUAL_PATTERN };
  for (const folder of folders) {
    const paths = await pathsIn(folder);
    const schema = paths.find(
      (path) => basename(path).startsWith(".schema-") && !isTemporary(basename(path).slice(1)),
    );
    if (schema && !instructions.constraint) Object.assign(instructions, await constraintIn(schema));
    const files = await statAll(
      paths.filter((path) => !isTemporary(path)).flatMap((path) => [path, join(path, SKILL_FILE)]),
    );
    for (const { path, mtimeMs: at } of files.sort((a, b) => byName(a.path, b.path))) {
      const text = await readText(path).catch((error) =>
        passedOver?.report(path, "content", messageOf(error)),
      );
      const skill = skillIn(text ?? "");
      const shown = skill ? `## Skill: ${skill.name}\n${skill.description}\n\n${skill.body}` : text?.trim();
      if (shown) instructions.entries.push({ role: "system", text: shown, at, isSkill: skill !== undefined });
    }
  }
  return instructions;
}
