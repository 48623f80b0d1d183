import type { CodeRef } from "@graph/spec/plan";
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
  /**
   * The module and export that the graph names for it. Without one, a node's function is found by `path` and a
   * tool's by `name`.
   */
  ref?: CodeRef;
  path?: string;
  /** Each type is a name that `types.ts` exports. */
  parameters: Record<string, string>;
  returns: string;
  /** The parts of the outline that it belongs to. */
  parts: Part[];
}

/** Where the files and names of a graph, or of one of its children, go. */
export interface GraphScope {
  folder: string;
  /** The prefix of its parts' names: empty, or a path that ends in a slash. */
  path: string;
  /** The prefix of its types' names. */
  title: string;
  children: Names;
}

const scopeIn = (folder: string, path: string, title: string): GraphScope => ({
  folder,
  path,
  title,
  children: new Names(Object.values(FOLDERS), { separator: "-", ignoresCase: true }),
});

export const rootScope = (folder: string): GraphScope => scopeIn(folder, "", "");

export const childScope = (parent: GraphScope, name: string, path = parent.path + name): GraphScope =>
  scopeIn(`${parent.folder}/${parent.children.take(fileName(name))}`, `${path}/`, `${parent.title} ${name}`);

const RUNTIME_TYPES = ["ResultsAfter", "ToolCallContext", "TypedContext"] as const;
const FORMAT_TYPES = ["Chain", "Command", "Message", "NodeContext", "ToolCall", "Update"] as const;
const OTHER_NAMES = ["Graph", "Plan", "Error", "Promise", "Record", "Partial", "Pick", "Readonly"];

/** The types, functions and parts that are collected from a graph, whatever its format, before any file is written. */
export class Inventory {
  readonly declarations: string[] = [];
  readonly needs: Need[] = [];
  readonly state: Part[] = [];
  readonly nodes: (Part & { description?: string })[] = [];
  /** The types of the answers that a paused run can be given. */
  readonly answers: string[] = [];
  readonly fromRuntime = new Set<string>();
  readonly fromFormat = new Set<string>();
  readonly #names = new Names([...RUNTIME_TYPES, ...FORMAT_TYPES, ...OTHER_NAMES, "Answer", "Types"]);
  readonly #wanted: { key: string; name: string }[] = [];
  readonly #assigned = new Map<string, string[]>();
  #hasClash = false;

  /**
   * Makes an inventory with `fill`. Two titles, such as `a-b` and `a_b`, may want the same name, and the later one
   * gets a number. If that happens, `fill` runs again with the names handed out in sorted order, so that moving a
   * node in the file does not give it another node's types.
   */
  static filled(fill: (inventory: Inventory) => void): Inventory {
    const first = new Inventory();
    fill(first);
    if (!first.#hasClash) return first;
    const inventory = new Inventory();
    for (const { key, name } of first.#wanted.sort((a, b) => (a.key < b.key ? -1 : 1)))
      inventory.#assigned.set(key, [...(inventory.#assigned.get(key) ?? []), inventory.#names.take(name)]);
    fill(inventory);
    return inventory;
  }

  /**
   * Adds a type to `types.ts`, and gives its name. The root graph's own types have no title, so they sort first and
   * are never numbered.
   */
  declare(title: string, role: string, type: string, comment?: string): string {
    const [key, wanted] = [`${title}\0${role}`, title.trim() === "" ? role : pascalCase(title) + role];
    const name = this.#assigned.get(key)?.shift() ?? this.#names.take(wanted);
    this.#wanted.push({ key, name: wanted });
    this.#hasClash ||= name !== wanted;
    this.declarations.push(`${docComment(comment)}export type ${name} = ${type};`);
    return name;
  }

  /** The name of a type of Graph's, which `types.ts` then imports. */
  use(name: (typeof RUNTIME_TYPES | typeof FORMAT_TYPES)[number]): string {
    (RUNTIME_TYPES.some((each) => each === name) ? this.fromRuntime : this.fromFormat).add(name);
    return name;
  }
}

/** The types of what a run is resumed with after a `pause`. */
export const NO_ANSWER = ["null", "Record<string, never>"];
