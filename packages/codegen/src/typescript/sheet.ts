import type { CodeRef } from "@graph/spec";
import type { Part } from "../manifest.ts";
import { fileName, Names, pascalCase } from "../names.ts";
import { docComment } from "./text.ts";

export const FOLDERS = {
  node: "nodes",
  router: "routers",
  reducer: "reducers",
  tool: "tools",
  chain: "chains",
} as const;

/** A function that the graph needs from its user. */
export interface Need {
  kind: keyof typeof FOLDERS;
  name: string;
  description?: string;
  /** The folder of its graph, from the output folder. */
  folder: string;
  /** Where the graph says that it is. Without one, a node goes by `path` and a tool by `name`. */
  ref?: CodeRef;
  path?: string;
  /** Each type is a name that `types.ts` exports. */
  parameters: Record<string, string>;
  returns: string;
  /** The parts of the outline that it belongs to. */
  parts: Part[];
}

/** A graph, or one of its children. */
export interface Scope {
  folder: string;
  /** Before the names of its parts: empty, or a path that ends in a slash. */
  path: string;
  /** Before the names of its types. */
  title: string;
  children: Names;
}

const scopeIn = (folder: string, path: string, title: string): Scope => ({
  folder,
  path,
  title,
  children: new Names(Object.values(FOLDERS), { separator: "-", ignoresCase: true }),
});

export const rootScope = (name: string): Scope => scopeIn(fileName(name), "", "");

export const childScope = (parent: Scope, name: string, path = parent.path + name): Scope =>
  scopeIn(`${parent.folder}/${parent.children.take(fileName(name))}`, `${path}/`, `${parent.title} ${name}`);

const RUNTIME_TYPES = ["ResultsAfter", "ToolCallContext", "TypedContext"] as const;
const FORMAT_TYPES = ["Chain", "Command", "Message", "NodeContext", "ToolCall", "Update"] as const;
const OTHER_NAMES = ["Graph", "Plan", "Error", "Promise", "Record", "Partial", "Pick", "Readonly"];

/** All that is gathered from a graph, whatever its format, before any file is written. */
export class Sheet {
  readonly declarations: string[] = [];
  readonly needs: Need[] = [];
  readonly state: Part[] = [];
  readonly nodes: (Part & { description?: string })[] = [];
  /** What its waits take. */
  readonly answers: string[] = [];
  readonly fromRuntime = new Set<string>();
  readonly fromFormat = new Set<string>();
  readonly #names = new Names([...RUNTIME_TYPES, ...FORMAT_TYPES, ...OTHER_NAMES, "Answer", "Types"]);
  readonly #wanted: { key: string; name: string }[] = [];
  readonly #agreed = new Map<string, string[]>();
  #isNumbered = false;

  /**
   * Titles such as `a-b` and `a_b` want one name. It is then filled again with the names handed out in sorted order,
   * so that moving a node in the file does not give it another's types.
   */
  static filled(fill: (sheet: Sheet) => void): Sheet {
    const first = new Sheet();
    fill(first);
    if (!first.#isNumbered) return first;
    const sheet = new Sheet();
    for (const { key, name } of first.#wanted.sort((a, b) => (a.key < b.key ? -1 : 1)))
      sheet.#agreed.set(key, [...(sheet.#agreed.get(key) ?? []), sheet.#names.take(name)]);
    fill(sheet);
    return sheet;
  }

  /** Adds a type to `types.ts`, and gives its name. The root's own have no title, so they sort first and keep theirs. */
  declare(title: string, role: string, type: string, comment?: string): string {
    const [key, wanted] = [`${title}\0${role}`, title.trim() === "" ? role : pascalCase(title) + role];
    const name = this.#agreed.get(key)?.shift() ?? this.#names.take(wanted);
    this.#wanted.push({ key, name: wanted });
    this.#isNumbered ||= name !== wanted;
    this.declarations.push(`${docComment(comment)}export type ${name} = ${type};`);
    return name;
  }

  /** The name of a type of Graph's, which `types.ts` then imports. */
  use(name: (typeof RUNTIME_TYPES | typeof FORMAT_TYPES)[number]): string {
    (RUNTIME_TYPES.some((each) => each === name) ? this.fromRuntime : this.fromFormat).add(name);
    return name;
  }
}

/** What releases a `pause`. */
export const NO_ANSWER = ["null", "Record<string, never>"];
