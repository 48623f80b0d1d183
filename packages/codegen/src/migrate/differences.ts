import { escapeRegExp } from "../edited-files.ts";
import type { Outline, Part } from "../manifest.ts";

export interface Difference {
  subject: "field" | "node";
  /** One of a child has the child node's path before it, as in `review/lint`. */
  name: string;
  change: "added" | "removed" | "retyped";
  /** Its type, with a field's reducer and a node's result. Absent on the side that lacks it. */
  from?: string;
  to?: string;
  /** The hand-written files that define it or name it, from the output folder. */
  files: string[];
}

function typeOf({ type, reduce = "replace", scope, result }: Part, other?: Part): string {
  const notes = [
    ...(reduce === "replace" ? [] : [`reducer ${reduce}`]),
    ...(other && other.scope !== scope ? [`scope ${scope}`] : []),
  ];
  const written = result === undefined ? type : `${type} giving ${result}`;
  return notes.length > 0 ? `${written} (${notes.join(", ")})` : written;
}

function compare(subject: Difference["subject"], before: Part[], after: Part[]): Difference[] {
  const [olds, news] = [before, after].map((parts) => new Map(parts.map((part) => [part.name, part])));
  return [...new Set([...before, ...after].map(({ name }) => name))].flatMap((name) => {
    const [old, current] = [olds?.get(name), news?.get(name)];
    const [from, to] = [old && typeOf(old, current), current && typeOf(current, old)];
    if (from === to) return [];
    const change = old && current ? "retyped" : old ? "removed" : "added";
    return {
      subject,
      name,
      change,
      from,
      to,
      files: [...new Set([old, current].flatMap((part) => part?.files ?? []))],
    };
  });
}

export function differences(before: Outline, after: Outline): Difference[] {
  return [...compare("field", before.state, after.state), ...compare("node", before.nodes, after.nodes)];
}

/** Whether code has the name as a key, an attribute or a string. A bare word is more likely something else. */
export function mentions(code: string, name: string): boolean {
  const word = escapeRegExp(name);
  const end = "(?![\\p{L}\\p{N}_])";
  const forms = [`["'\`]${word}["'\`]`, `\\.${word}${end}`, `[{,]\\s*${word}\\s*[:,}=]`];
  return new RegExp(forms.join("|"), "u").test(code.replace(/^(from|import) .*/gm, ""));
}
