import { GraphError } from "@graph/spec/errors";
import { plainText } from "@graph/spec/internal/text";
import { withLineEndsOf } from "../edited-files.ts";
import type { Layout } from "./layout.ts";
import { PythonModule } from "./module.ts";
import { assignmentTo, binds, classNamed, statementOf, withImports } from "./source.ts";
import { fieldLine, isAttribute, stateModule } from "./state.ts";
import { str } from "./syntax.ts";

const HEAD =
  "# This file follows the graph until you edit it. After that, a compile only adds missing fields.";

/** FNV-1a. It only has to show whether someone has edited the file. */
function checksum(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

const withChecksum = (body: string): string => `${HEAD}\n# Checksum: ${checksum(body)}\n${body}`;

/** The state file, given what is there. With `isExtending`, even one that is not edited loses no field. */
export function stateSource(layout: Layout, existing: string | undefined, isExtending = false): string {
  const fresh = withChecksum(stateModule(layout).render("The graph's state."));
  if (!existing?.trim()) return fresh;
  const text = plainText(existing);
  const body = text.split("\n").slice(2).join("\n");
  if (text !== withChecksum(body)) return withFields(existing, layout);
  return isExtending && binds(body, layout.state.name) ? withChecksum(withFields(body, layout)) : fresh;
}

/** The fields of a class, with those that it inherits from classes of the same file. */
function attributesOf(source: string, name: string, seen = new Set<string>()): string[] {
  const code = seen.has(name) ? undefined : statementOf(source, classNamed(name))?.code;
  if (code === undefined) return name.startsWith("MessagesState") ? ["messages"] : [];
  const bases = /^[^(:]*\(([^)]*)/.exec(code)?.[1]?.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const own = code.matchAll(new RegExp(`^${marginOf(code)}([\\p{L}\\p{M}\\p{N}_]+)\\s*:`, "gmu"));
  const inherited = bases.flatMap((base) => attributesOf(source, base, new Set([...seen, name])));
  return [...[...own].map(([, field]) => field as string), ...inherited];
}

const marginOf = (classCode: string): string => /:\s*\n([ \t]+)\S/.exec(classCode)?.[1] ?? "    ";

/** An edited state file with the declared fields that it lacks. If it has them all, it stays as it is. */
function withFields(source: string, layout: Layout): string {
  const { name, path } = layout.state;
  const { fields } = layout.agent.state;
  const asClass = statementOf(source, classNamed(name));
  const statement = asClass ?? statementOf(source, assignmentTo(name));
  const refuse = (problem: string): never => {
    const advice = "Mend it by hand, or delete it to have it written anew.";
    throw new GraphError("state-drift", `${path} has been edited, and ${problem}. ${advice}`);
  };
  // A state class that is imported from another file is left as it is.
  if (!statement) return binds(source, name) ? source : refuse(`it does not define ${name}`);

  const present = attributesOf(source, name);
  const isKey = (field: string): boolean =>
    [str(field), `'${field}'`].some((key) => statement.code.includes(`${key}:`));
  const missing = fields.filter((field) => !(asClass ? present.includes(field.name) : isKey(field.name)));
  if (missing.length === 0) return source;

  const isPydantic = layout.agent.state.type === "pydantic";
  const opening = /^([ \t]*)(?:\*\*)?\{(?=[ \t]*\r?\n)/m.exec(statement.code);
  const fits = asClass ? missing.every((field) => isAttribute(field.name, isPydantic)) : opening !== null;
  if (!fits) refuse(`${missing.map((field) => str(field.name)).join(", ")} cannot be added to its ${name}`);
  const isInCall = !asClass && opening;
  const at = isInCall ? statement.start + opening.index + opening[0].length : statement.end;
  const margin = isInCall ? `${opening[1]}    ` : marginOf(statement.code);
  const module = new PythonModule(layout.state.module, [name]);
  const lines = missing.map((field) => `\n${margin}${fieldLine(field, layout, module, !isInCall)}`);
  return withImports(source.slice(0, at) + withLineEndsOf(source, lines.join("")) + source.slice(at), module);
}
