import { dump, member, numberOf, type PythonValue, str } from "./python/values.ts";

export const PLACEHOLDER = /\{\{\s*([A-Za-z_]\w*(?:\.[\w-]+)*)\s*\}\}/g;

/** Gives a root's value. With `key` it gives only that member, so that the rest need not be built. */
export type RootReader = (root: string, key: string | undefined) => PythonValue | undefined;

export function pathsIn(template: string): string[][] {
  return Array.from(template.matchAll(PLACEHOLDER), ([, path = ""]) => path.split("."));
}

export function render(template: string, roots: RootReader): string {
  return template.replace(PLACEHOLDER, (_, path: string) => {
    const [root = "", key, ...rest] = path.split(".");
    const value = rest.reduce(member, roots(root, key)) ?? "";
    return typeof value === "string" || numberOf(value) !== undefined ? str(value) : dump(value, "");
  });
}

const KEPT_AT_START = 0.4;

/** Exactly `most` code points, if the text has more. The count in the marker leaves out the marker's own room. */
export function elide(text: string, most = Infinity): string {
  const characters = text.length > most ? [...text] : [];
  if (characters.length <= most) return text;
  const marker = `\n\n…[${characters.length - most} characters elided]…\n\n`;
  const room = most - marker.length;
  if (room <= 0) return characters.slice(0, most).join("");
  const start = Math.floor(room * KEPT_AT_START);
  return characters.slice(0, start).join("") + marker + characters.slice(start - room).join("");
}
