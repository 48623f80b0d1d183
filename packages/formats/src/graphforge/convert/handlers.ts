import { join, relative } from "pathe";
import { identifierOf } from "../check/project.ts";
import { stateFacts } from "../lower/state.ts";
import type { Agent, Chain, UserCode } from "../model.ts";
import { HELPERS } from "./helpers.ts";

/** The module that presents the user's functions of the state as handlers of version 1. */
export class Handlers {
  readonly name: string;
  readonly #from: string;
  readonly #to: string;
  readonly #agent: Agent;
  /** By what is imported, its name in the module. */
  readonly #imports = new Map<string, string>();
  /** By its value, the name of each export. */
  readonly #exports = new Map<string, string>();
  readonly #lines = { imports: [] as string[], exports: [] as string[] };
  readonly #names = new Set<string>();

  /** `from` is the folder that the model's paths start from, and `to` the one that this module goes into. */
  constructor(name: string, from: string, to: string, agent: Agent) {
    this.#agent = agent;
    this.name = name;
    this.#from = from;
    this.#to = to;
  }

  get text(): string {
    const { messageFields, defaults = {}, required = [] } = stateFacts(this.#agent.state);
    const replaced = this.#agent.state.fields.flatMap(({ name, reducer }) =>
      reducer === "replace" ? name : [],
    );
    const remotes = this.#agent.tools.filter(({ name, code, serverUrl }) => serverUrl && code.name !== name);
    const facts = [
      "type Values = Record<string, any>;",
      "",
      `const CONVERSATIONS: string[] = ${JSON.stringify(messageFields)};`,
      `const REPLACED: string[] = ${JSON.stringify(replaced)};`,
      `const REQUIRED: string[] = ${JSON.stringify(required)};`,
      `const REMOTE_NAMES = new Map<string, string>(${JSON.stringify(remotes.map(({ name, code }) => [name, code.name]))});`,
      `const DEFAULTS: Values = ${JSON.stringify(defaults)};`,
    ];
    return [...this.#lines.imports, "", ...facts, "", HELPERS, ...this.#lines.exports, ""].join("\n");
  }

  path(module: string): string {
    const path = relative(this.#to, join(this.#from, module)) || ".";
    return /^\.\.?(\/|$)/.test(path) ? path : `./${path}`;
  }

  /** One of the handlers that every such module has. */
  helper(name: "endOfRound" | "afterTools" | "finalState"): string {
    return `./${this.name}#${name}`;
  }

  node(id: string, code: UserCode, chains: Chain[]): string {
    const entries = chains.map(({ name, prompt, code: own }) => {
      const wrapper = own.exists ? `, code: ${this.#import(name, own)}` : "";
      return `[${JSON.stringify(name)}]: { prompt: ${JSON.stringify(prompt)}${wrapper} }`;
    });
    return this.#export(
      id,
      `node(${this.#import(id, code)}${chains.length > 0 ? `, { ${entries.join(", ")} }` : ""})`,
    );
  }

  router(id: string, code: UserCode, choices: string[]): string {
    return this.#export(id, `router(${this.#import(id, code)}, ${JSON.stringify(choices)})`);
  }

  /** A router that reads its choice from a field. */
  field(id: string, field: string, choices: string[]): string {
    return this.#export(id, `router((state) => state[${JSON.stringify(field)}], ${JSON.stringify(choices)})`);
  }

  tool(name: string, code: UserCode, isInLoop: boolean): string {
    return this.#export(name, `tool(${this.#import(name, code)}${isInLoop ? ", true" : ""})`);
  }

  #import(id: string, { ref }: UserCode): string {
    const from = JSON.stringify(this.path(ref.module));
    return this.#declare(this.#imports, `${ref.name} ${from}`, `${identifierOf(id)}Function`, (name) =>
      this.#lines.imports.push(`import { ${ref.name} as ${name} } from ${from};`),
    );
  }

  #export(id: string, value: string): string {
    const exported = this.#declare(this.#exports, value, `${identifierOf(id)}Handler`, (name) =>
      this.#lines.exports.push(`export const ${name} = ${value};`),
    );
    return `./${this.name}#${exported}`;
  }

  #declare(known: Map<string, string>, key: string, wanted: string, add: (name: string) => void): string {
    let name = known.get(key);
    if (name !== undefined) return name;
    for (name = wanted; this.#names.has(name); ) name += "_";
    this.#names.add(name);
    known.set(key, name);
    add(name);
    return name;
  }
}
