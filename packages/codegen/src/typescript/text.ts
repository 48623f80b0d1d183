import { isList, isObject, type Json } from "@graph/spec/json";

// Any text of a graph reaches the generated code through one of these.

const WIDTH = 100;
/** Characters that are invisible, end a line, or reorder the text around them. */
const INVISIBLE = /[\p{Cc}\p{Cs}\p{Cf}\p{Zl}\p{Zp}]|[^\P{Zs} ]/gu;

const escaped = (text: string): string =>
  text.replace(INVISIBLE, (found) => `\\u{${(found.codePointAt(0) as number).toString(16)}}`);

/** A linter takes `${` in a string for a template by mistake. */
export const quote = (text: string): string => escaped(JSON.stringify(text)).replaceAll("${", "$\\x7b");

export const isPlainName = (name: string): boolean => /^[A-Za-z_$][\w$]*$/.test(name);
export const key = (name: string): string => (isPlainName(name) ? name : quote(name));
export const indented = (text: string): string => text.replace(/^(?=.)/gm, "  ");

/** One line for a comment, in which nothing ends the comment or instructs a tool. */
export function commentText(text: string): string {
  return escaped(text.trim().replace(/\s+/g, " "))
    .replaceAll("*/", "*\\/")
    .replace(/(?<!\w)@/g, "\\@")
    .replaceAll("biome-ignore", "biome\\-ignore");
}

/** With its line break, or nothing for no text. */
export function docComment(text: string | undefined): string {
  const words = commentText(text ?? "");
  if (words === "") return "";
  if (words.length <= 72) return `/** ${words} */\n`;
  const lines = words.match(/\S.{0,74}(?= |$)|\S+/gu) ?? [];
  return `/**\n${lines.map((line) => ` * ${line}\n`).join("")} */\n`;
}

export const block = (open: string, lines: readonly string[], close: string): string =>
  lines.length === 0 ? open + close : `${open}\n${indented(lines.join("\n"))}\n${close}`;

/** A value as source, on one line where that fits in `room`. */
export function literal(value: Json, room = WIDTH): string {
  if (typeof value === "string") {
    if (!value.includes("${")) return quote(value);
    const inner = value.split('"').map((part) => escaped(JSON.stringify(part).slice(1, -1)));
    return `\`${inner.join('"').replace(/`|\$(?=\{)/g, "\\$&")}\``;
  }
  if (!isList(value) && !isObject(value)) return JSON.stringify(value);
  const items = isList(value)
    ? value.map((item) => literal(item, room - 2))
    : Object.entries(value).map(([name, item]) => entry(name, literal(item, room - 2)));
  const [open, close] = isList(value) ? ["[", "]"] : ["{", "}"];
  const line = isList(value) || items.length === 0 ? items.join(", ") : ` ${items.join(", ")} `;
  if (line.length < room - 20 && !line.includes("\n")) return open + line + close;
  return block(
    open,
    items.map((item) => `${item},`),
    close,
  );
}

/** A property of an object literal. */
export function entry(name: string, value: string): string {
  // Any other spelling of this key would set the prototype.
  if (name === "__proto__") return `["__proto__"]: ${value}`;
  if (name === "then")
    return `// biome-ignore lint/suspicious/noThenProperty: the graph has this name\nthen: ${value}`;
  return name === value ? name : `${key(name)}: ${value}`;
}
