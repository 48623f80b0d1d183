import { type Credential, passwordIn } from "./credentials.ts";

// In a store, a credential is a mark, some flags and `${NAME}`. The mark is one of Unicode's noncharacters, and is
// doubled where a text has it, so no text from a user or a model can pass for a reference.

export const MARK = "\uFDD0";
const MARKED = /\uFDD0(?:\uFDD0|([a-z]*)\$\{([^}]+)\})/g;
const PASSWORD_PART = ":password";

/** Whose variable it was: the run's from anywhere, one given to the run, or the process's that a given one covered. */
export type Source = "run" | "given" | "process";
const SOURCE_FLAGS: Record<Source, string> = { run: "", given: "g", process: "s" };

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Errors quote values inside JSON and URLs, programs decode a URL's password, and files end in a line break. */
const SPELLINGS: Record<string, (secret: string) => string> = {
  j: (secret) => JSON.stringify(secret).slice(1, -1),
  u: encodeURIComponent,
  d: decoded,
  t: (secret) => secret.trim(),
};

export interface Reference {
  /** As people and models see it. */
  shown: string;
  stored: string;
}

/** Each way in which a credential may be written, with what takes its place. The plain one comes last. */
export function referencesTo({ name, value, isPassword }: Credential, source: Source): [string, Reference][] {
  const secret = isPassword ? (passwordIn(value) as string) : value;
  const shown = `\${${name}${isPassword ? PASSWORD_PART : ""}}`;
  const spellings = [...Object.entries(SPELLINGS), ["", String] as const];
  return spellings.map(([flag, spell]) => [
    spell(secret),
    { shown, stored: MARK + SOURCE_FLAGS[source] + flag + shown },
  ]);
}

/** `end`, or the end of the reference that it would cut in two. None may begin before `from` and go past it. */
export function afterReference(text: string, from: number, end: number): number {
  if (!text.slice(from, end).includes(MARK)) return end;
  for (const { index, 0: found } of text.slice(from).matchAll(MARKED))
    if (from + index + found.length >= end) return from + index < end ? from + index + found.length : end;
  return end;
}

/** A stored text with its references filled in. Where `read` gives nothing, `${NAME}` stays. */
export function filled(
  text: string,
  read: (name: string, source: Source) => string | undefined,
  onMissing?: (name: string) => void,
): string {
  return text.replace(MARKED, (_, flags: string, target: string | undefined) => {
    if (target === undefined) return MARK;
    const isPassword = target.endsWith(PASSWORD_PART);
    const name = isPassword ? target.slice(0, -PASSWORD_PART.length) : target;
    const value = read(name, flags.includes("g") ? "given" : flags.includes("s") ? "process" : "run");
    const secret = value && isPassword ? passwordIn(value) : value;
    if (secret) return SPELLINGS[flags.slice(-1)]?.(secret) ?? secret;
    onMissing?.(name);
    return `\${${target}}`;
  });
}
