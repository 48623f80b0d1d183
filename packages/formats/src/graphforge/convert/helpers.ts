/** The start of each generated handlers module. It follows the constants that describe the state. */
export const HELPERS = `const text = (value: unknown): string => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value));
const isObject = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);
const isEnd = (name: unknown): boolean => name === "END" || name === "__end__";

/** The fields that have been written. One that has not is null in version 1, so "_null" tells the two apart. */
function written({ _null, ...state }: Values): Values {
  return Object.fromEntries(Object.entries(state).filter(([field, value]) => value !== null || _null[field] === true));
}

function view(state: Values): Values {
  const values = { ...DEFAULTS, ...written(state) };
  const missing = REQUIRED.find((field) => !Object.hasOwn(values, field));
  if (missing !== undefined) throw new Error(\`The field "\${missing}" has no default. Give it in the input.\`);
  return values;
}

function message(item: any) {
  if (typeof item === "string") return { role: "user", content: item };
  const { type, role = type, content, ...rest } = Array.isArray(item) ? ({ role: item[0], content: item[1] } as Values) : item;
  const roles: Values = { ai: "assistant", human: "user", developer: "system" };
  return { role: Object.hasOwn(roles, role) ? roles[role] : role, content: content ?? "", ...rest };
}

const messages = (given: unknown) => (given == null ? [] : Array.isArray(given) ? given : [given]).map(message);
const transcript = (given: unknown): string =>
  messages(given).map(({ role, name, content }: Values) => \`\${name ? \`\${role} (\${name})\` : role}: \${text(content)}\`).join("\\n");

type ChainKeys = { prompt: string; code?: (input: any, chain: any) => any };

function chain({ prompt: template, code }: ChainKeys, state: Values, context: any) {
  const ask = (input: any, output?: object) => {
    const values: Values = Array.isArray(input) ? { messages: input } : typeof input === "object" ? (input ?? {}) : { input };
    const rest = new Set(Object.keys(values));
    const fill = (piece: string, name?: string) => {
      if (!name) return template.includes("{{") ? piece.slice(1) : piece;
      const value = values[name] ?? state[name];
      if (value === undefined && !Object.hasOwn(values, name)) throw new Error(\`The chain's prompt needs {\${name}}. Pass it in the input.\`);
      rest.delete(name);
      return name === "messages" && Array.isArray(value) ? transcript(value) : text(value);
    };
    const system = template.replace(/\\{\\{|\\}\\}|\\{([\\p{L}_][\\p{L}\\p{N}_]*)\\}/gu, fill);
    const conversation = rest.delete("messages") ? transcript(values.messages) : "";
    rest.delete("input");
    const lines = [...rest].map((name) => \`\${name}: \${text(values[name])}\`);
    const prompt = [conversation, text(values.input), ...lines].filter(Boolean).join("\\n\\n");
    return context.model(prompt ? { system, prompt, output } : { prompt: system, output });
  };
  const reply = async (input: unknown) => ({ role: "assistant", content: await ask(input) });
  const plain = { invoke: (input: unknown) => ask(input), json: ask, reply };
  return code ? { ...plain, invoke: async (input: unknown) => code(input, plain) } : plain;
}

function write(update: Values, context: any): Values {
  for (const [field, value] of Object.entries(update)) {
    if (field === "_null" || !Object.hasOwn(context.state, field) || value === undefined) continue;
    context.update({ [field]: CONVERSATIONS.includes(field) ? messages(value) : value });
    if (value === null) context.update({ _null: { [field]: true } });
  }
  return update;
}

/** By run: why a tool has failed. In a tool loop that ends the run, where an agent would go on. */
const failures = new Map<string, unknown>();

function tool(exported: any, isInLoop = false) {
  const input = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };
  const own = typeof exported === "function" ? { input, run: exported } : exported;
  const run = async (args: any, context: any) => {
    if (failures.has(context.run.id)) throw new Error("An earlier call has failed. Make no more.");
    try {
      return await own.run(args, context);
    } catch (error) {
      failures.set(context.run.id, error);
      throw error;
    }
  };
  return isInLoop ? { ...own, run } : own;
}

/** On an MCP server, the tool that is named like the entry's function comes first. */
function callTool(name: string, args: Values, context: any): Promise<any> {
  if (!REMOTE_NAMES.has(name)) return context.tool(name, args);
  const orOwn = (error: any) => (error.code === "unknown-tool" ? context.tool(name, args) : Promise.reject(error));
  return context.tool(\`\${name}.\${REMOTE_NAMES.get(name)}\`, args).catch(orOwn);
}

export function afterTools(_args: Values, { run }: any) {
  const error = failures.get(run.id);
  if (failures.delete(run.id)) throw error;
  return {};
}

/**
 * A function of the state, as a handler. Beside other nodes it is given its \`state\`, and only returns its update,
 * which \`endOfRound\` writes.
 */
function node(work: (state: any, context: any) => any, chains: Record<string, ChainKeys> = {}) {
  return async (args: Values, context: any) => {
    const state = args.item ?? view(args.state ?? context.state);
    const call = (name: string) => (query: any) =>
      callTool(name, typeof query === "string" ? { query } : query, context).finally(() => failures.delete(context.run.id));
    const { signal, key, visit, run, step } = context;
    const returned = await work(state, {
      ...{ signal, key, visit, run, step },
      chains: Object.fromEntries(Object.entries(chains).map(([name, keys]) => [name, chain(keys, state, context)])),
      tools: new Proxy({}, { get: (_, name: string) => call(name) }),
      retrieve: async (query: string) => (await context.tool("retriever", { query })).passages,
    });
    const update: Values = returned ?? {};
    if (!isObject(update)) throw new Error("Return an object of state fields, or nothing.");
    if ("goto" in update && !("goto" in context.state)) throw new Error('Version 1 has no "goto". Wire it with "next".');
    return args.item || args.state ? update : write(update, context);
  };
}

/** Writes the updates of nodes that ran side by side. A list holds those of a map's items. */
export function endOfRound({ updates }: Values, context: any) {
  const replaced = new Set<string>();
  const all: Values = {};
  for (const items of updates.map((update: any) => [update].flat())) {
    const plain = new Map<string, unknown[]>();
    for (const [field, value] of items.flatMap(Object.entries)) {
      all[field] = value;
      if (!REPLACED.includes(field)) write({ [field]: value }, context);
      else if (!plain.get(field)?.push(value)) plain.set(field, [value]);
    }
    for (const [field, values] of plain) {
      if (replaced.has(field) || (values.length > 1 && !values.every(Array.isArray)))
        throw new Error(\`"\${field}" was written twice in one round. Give it a reducer.\`);
      replaced.add(field);
      write({ [field]: values.length > 1 ? values.flat() : values[0] }, context);
    }
  }
  return all;
}

/** \`update\` is that of the node before it, whose keys a router sees even if they are no fields. */
function router(choose: (state: any) => any, choices: string[]) {
  return async ({ update }: Values, context: any) => {
    const others = Object.entries(update ?? {}).filter(([key]) => !Object.hasOwn(context.state, key));
    const values = [await choose({ ...view(context.state), ...Object.fromEntries(others) })].flat();
    if (values.length !== 1) throw new Error("In version 1 a router gives one value.");
    const [value] = values;
    const isSame = (key: string) => (typeof value === "boolean" ? key.toLowerCase() === String(value) : isEnd(key) && isEnd(value));
    return { choice: choices.includes(String(value)) ? String(value) : (choices.find(isSame) ?? String(value)) };
  };
}

export const finalState = (_args: Values, context: any) => written(context.state);
`;
