import { join, relative } from "pathe";
import { identifierOf } from "../check/project.ts";
import { stateFacts } from "../lower/state.ts";
import type { Step } from "../lower/steps.ts";
import type { Chain, State, UserCode } from "../model.ts";

const HELPERS = `type Values = Record<string, any>;

const text = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value ?? ""));

const withDefaults = (state: Values): Values =>
  Object.fromEntries(Object.entries(state).map(([field, value]) => [field, value ?? DEFAULTS[field] ?? value]));

const transcript = (messages: unknown): string =>
  [messages].flat().map(message).map(({ role, content }) => \`\${role}: \${text(content)}\`).join("\\n");

function chain(template: string, context: any) {
  const ask = (input: any, output?: object) => {
    const values: Values = Array.isArray(input) ? { messages: input } : typeof input === "object" ? input : { input };
    const rest = new Set(Object.keys(values));
    const show = (name: string) => (name === "messages" ? transcript : text)(values[name] ?? context.state[name]);
    const fill = (piece: string, name?: string) => {
      if (!name) return template.includes("{{") ? piece.slice(1) : piece;
      rest.delete(name);
      return show(name);
    };
    const system = template.replace(/\\{\\{|\\}\\}|\\{([\\p{L}_][\\p{L}\\p{N}_]*)\\}/gu, fill);
    const line = (name: string) => (name === "input" || name === "messages" ? show(name) : \`\${name}: \${show(name)}\`);
    const prompt = [...rest].map(line).join("\\n\\n");
    return context.model(prompt ? { system, prompt, output } : { prompt: system, output });
  };
  const reply = async (input: unknown) => ({ role: "assistant", content: await ask(input) });
  return { invoke: (input: unknown) => ask(input), json: ask, reply };
}

function message(item: any) {
  if (typeof item === "string") return { role: "user", content: item };
  const { type, role = type, ...rest } = Array.isArray(item) ? ({ role: item[0], content: item[1] } as Values) : item;
  return { role: role === "ai" ? "assistant" : role === "human" ? "user" : role, ...rest };
}

/** A function of the state, as a handler. A map's item comes in \`args\`. */
function node(work: (state: any, context: any) => any, prompts: Record<string, string> = {}) {
  return async (args: Values, context: any) => {
    const chains = Object.fromEntries(Object.entries(prompts).map(([name, prompt]) => [name, chain(prompt, context)]));
    const call = (name: string) => (query: any) => context.tool(name, typeof query === "string" ? { query } : query);
    const tools = new Proxy({}, { get: (_, name: string) => call(name) });
    const retrieve = async (query: string) => (await context.tool("retriever", { query })).passages;
    const { signal, key, visit, run, step } = context;
    const state = Object.keys(args).length > 0 ? args : withDefaults(context.state);
    const update: Values = (await work(state, { signal, key, visit, run, step, chains, tools, retrieve })) ?? {};
    if ("goto" in update && !("goto" in context.state)) throw new Error('Version 1 has no "goto". Wire it with "next".');
    for (const [field, value] of Object.entries(update)) {
      if (Object.hasOwn(context.state, field))
        context.update({ [field]: CONVERSATIONS.includes(field) ? [value].flat().map(message) : value });
    }
    return update;
  };
}

function router(choose: (state: any) => any) {
  return async (_args: Values, context: any) => {
    const returned = typeof context.previous === "object" ? context.previous : {};
    return { choice: String(await choose({ ...returned, ...withDefaults(context.state) })) };
  };
}
`;

/** The module that presents the user's functions of the state as handlers of version 1. */
export class Handlers {
  readonly name: string;
  readonly #from: string;
  readonly #to: string;
  readonly #state: Pick<Step, "messageFields" | "defaults">;
  readonly #imports: string[] = [];
  readonly #exports: string[] = [];
  readonly #names = new Set<string>();

  /** `from` is the folder that the model's paths start from, and `to` the one that this module goes into. */
  constructor(name: string, from: string, to: string, state: State) {
    this.#state = stateFacts(state);
    this.name = name;
    this.#from = from;
    this.#to = to;
  }

  /** Undefined if no node needs it. */
  get text(): string | undefined {
    if (this.#exports.length === 0) return undefined;
    const { messageFields, defaults = {} } = this.#state;
    const facts = [
      `const CONVERSATIONS: string[] = ${JSON.stringify(messageFields)};`,
      `const DEFAULTS: Values = ${JSON.stringify(defaults)};`,
    ];
    return [this.#imports.join("\n"), "", ...facts, "", HELPERS, this.#exports.join("\n"), ""].join("\n");
  }

  path(module: string): string {
    const path = relative(this.#to, join(this.#from, module)) || ".";
    return /^\.\.?(\/|$)/.test(path) ? path : `./${path}`;
  }

  node(id: string, code: UserCode, chains: Chain[]): string {
    const prompts = JSON.stringify(Object.fromEntries(chains.map(({ name, prompt }) => [name, prompt])));
    return this.#add(id, code, (local) =>
      chains.length > 0 ? `node(${local}, ${prompts})` : `node(${local})`,
    );
  }

  router(id: string, code: UserCode): string {
    return this.#add(id, code, (local) => `router(${local})`);
  }

  #add(id: string, { ref }: UserCode, wrap: (local: string) => string): string {
    let stem = identifierOf(id);
    while (this.#names.has(stem)) stem += "_";
    this.#names.add(stem);
    this.#imports.push(
      `import { ${ref.name} as ${stem}Function } from ${JSON.stringify(this.path(ref.module))};`,
    );
    this.#exports.push(`export const ${stem}Handler = ${wrap(`${stem}Function`)};`);
    return `./${this.name}#${stem}Handler`;
  }
}
