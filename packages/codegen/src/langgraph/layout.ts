import type { Agent, UserCode } from "@graph/formats/spec/graphforge";
import { GraphError } from "@graph/spec/errors";
import { type ModuleLocation, PythonPackage } from "./package.ts";
import { BUILT_INS, LIBRARIES, OF_LANGGRAPH } from "./reserved.ts";
import type { SupportModule } from "./support/index.ts";
import { type Identifiers, identifier, identifiers } from "./syntax.ts";

export type Role = "state" | "node" | "chain" | "tool" | "router" | "reducer";

/** Where one function, chain or class is written. */
export interface Definition extends ModuleLocation {
  name: string;
  role: Role;
}

/** The folder of `source_dir`. If Python cannot import it by that name, its content is imported without a prefix. */
export function rootFolder({ sourceDir }: Agent): PythonPackage {
  const parts = sourceDir.split("/").filter((part) => part !== "" && part !== ".");
  if (sourceDir.startsWith("/") || parts.some((part) => /^[. ]+$|[:\\\p{Cc}]/u.test(part)))
    throw new GraphError(
      "invalid-path",
      `The source_dir ${JSON.stringify(sourceDir)} is not a folder inside the output folder. Write a relative path without "..", and choose the output folder with --out.`,
    );
  const path = parts.map((part) => `${part}/`).join("");
  const isImportable =
    parts.length > 0 &&
    parts.every((part) => identifier(part) === part) &&
    !LIBRARIES.includes(parts[0] as string);
  return isImportable
    ? new PythonPackage(path, `${parts.join(".")}.`)
    : new PythonPackage(path, "", LIBRARIES);
}

/**
 * Refuses names that LangGraph reserves. They cannot be changed silently, since the user's code and stored threads
 * use them.
 */
function checkNames({ state, nodes, file }: Agent): void {
  for (const [what, parts] of [
    ["field", state.fields],
    ["node", nodes],
  ] as const) {
    const taken = parts.find(({ name }) => OF_LANGGRAPH.test(name));
    if (taken)
      throw new GraphError(
        "invalid-name",
        `LangGraph cannot have a ${what} named ${JSON.stringify(taken.name)}. Rename it in ${file}.`,
      );
  }
}

/** The files and names of one agent. They are all given out here, so that no two are the same. */
export class Layout {
  readonly agent: Agent;
  readonly folder: PythonPackage;
  readonly root: Layout;
  /** The modules that every compile writes again. */
  readonly generated: Record<"graph" | "settings" | "retriever" | "main" | "history", ModuleLocation>;
  readonly state: Definition;
  /** By node. Two references to one file share a layout. */
  readonly children = new Map<string, Layout>();
  readonly #definitions = new Map<string, Definition>();
  readonly #scopes = new Map<string, Identifiers>();

  constructor(agent: Agent, folder: PythonPackage, root?: Layout) {
    checkNames(agent);
    this.agent = agent;
    this.folder = folder;
    this.root = root ?? this;
    const graphs = folder.folder("graphs");
    // The slash keeps these keys apart from those of the user's modules, so a module with the same name gets another
    // file.
    const own = (within: PythonPackage, name: string): ModuleLocation => within.module(name, `/${name}`);
    this.generated = {
      graph: own(graphs, "graph"),
      settings: own(graphs, "settings"),
      retriever: own(graphs, "retriever"),
      main: own(folder, "main"),
      history: own(folder, "history"),
    };
    if (!root) this.support("cli");
    if (agent.chains.length > 0) this.exports("chains");
    if (hasTools(agent)) this.exports("tools");
    const { module, className } = agent.state;
    this.state = this.#define("state", { module, name: className }, "", "/state");
    this.#defineCode();

    const byFile = new Map<string, Layout>();
    for (const node of agent.nodes) {
      if (node.kind !== "child") continue;
      const { file, sourceDir } = node.agent;
      const name = sourceDir.slice(sourceDir.lastIndexOf("/") + 1);
      const child = byFile.get(file) ?? new Layout(node.agent, folder.folder(name, `/${file}`), this.root);
      byFile.set(file, child);
      this.children.set(node.name, child);
    }
  }

  /** This agent and all below it, each once. */
  all(): Layout[] {
    return [this, ...[...new Set(this.children.values())].flatMap((child) => child.all())];
  }

  /** One of the helper modules, which the whole project shares. */
  support(name: SupportModule): ModuleLocation {
    return this.root.folder.folder("support", "/support").module(name);
  }

  /** The `__init__.py` that lists the agent's chains or tools. */
  exports(name: "chains" | "tools"): ModuleLocation {
    return this.folder.folder("graphs").folder(name).init;
  }

  /** `owner` is the name of a node, chain or tool, or the code of a router or reducer. */
  of(role: Role, owner: string | UserCode): Definition {
    const key = typeof owner === "string" ? owner : `${owner.module}.${owner.name}`;
    return this.#definitions.get(`${role} of ${key}`) as Definition;
  }

  #defineCode(): void {
    const { nodes, chains, tools, edges, state } = this.agent;
    const coded = nodes.flatMap((node) => ("code" in node ? node : []));
    for (const [role, owners] of [
      ["node", coded],
      ["chain", chains],
      ["tool", tools],
    ] as const) {
      const defaults = new Set<string>();
      for (const owner of owners) {
        const { name, code } = owner;
        // "a-b" and "a b" have the same default module, and still get a file each.
        const stem = identifier(code.name);
        const isDefault = stem === identifier(name) && code.module === `graphs.${role}s.${code.name}`;
        const keySuffix = isDefault && defaults.has(code.module) ? `/${name}` : "";
        if (isDefault) defaults.add(code.module);
        // Only a plain function can serve several nodes: any other definition has its owner's settings.
        const isShared = "kind" in owner && owner.kind !== "supervisor";
        this.#definitions.set(
          `${role} of ${name}`,
          this.#define(role, code, isShared ? "" : name, keySuffix),
        );
      }
    }
    const plain = (role: Role, code: UserCode): void =>
      void this.#definitions.set(`${role} of ${code.module}.${code.name}`, this.#define(role, code));
    for (const edge of edges) if (edge.type === "conditional") plain("router", edge.router);
    for (const { reducer } of state.fields) if (typeof reducer !== "string") plain("reducer", reducer);
  }

  #define(role: Role, code: Pick<UserCode, "module" | "name">, owner = "", keySuffix = ""): Definition {
    const parts = code.module.split(".");
    const last = parts.pop() as string;
    const place = parts
      .reduce((folder, part) => folder.folder(part), this.folder)
      .module(last, last + keySuffix);
    const key = JSON.stringify([role, place.path, code.name, owner]);
    const names = this.#scopes.get(place.path) ?? identifiers(BUILT_INS);
    this.#scopes.set(place.path, names);
    const definition = this.#definitions.get(key) ?? { ...place, role, name: names.claim(code.name) };
    this.#definitions.set(key, definition);
    return definition;
  }
}

export const hasTools = ({ tools, nodes }: Agent): boolean =>
  tools.length > 0 || nodes.some(({ kind }) => kind === "tools");

/** The fields that hold a conversation, with `messages` first. */
export const conversationsOf = ({ state }: Agent): string[] =>
  state.fields
    .flatMap(({ name, reducer }) => (reducer === "messages" ? name : []))
    .sort((a, b) => Number(b === "messages") - Number(a === "messages"));
