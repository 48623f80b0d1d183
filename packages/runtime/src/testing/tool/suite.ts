import { type Json, type JsonObject, toJson } from "@graph/spec/json";
import { compileSchema } from "@graph/spec/plan";
import type { Tool, ToolCallContext, ToolPlugin, ToolPluginContext } from "../../extensions/tool.ts";
import { readMedia, upload } from "../../media/storing.ts";
import { memoryStore } from "../../stores/memory.ts";
import { isStandard, jsonSchemaOf } from "../../tools/bind.ts";
import { ensure, eventually, same } from "../assertions.ts";

export interface SampleCall {
  tool: string;
  args?: JsonObject;
}

export interface ToolCaseOptions extends Partial<Pick<ToolPluginContext, "dir" | "embeddings">> {
  config?: JsonObject;
  /** At least one for each tool. They must succeed, in this order, any number of times. */
  calls: readonly (SampleCall & { result?: Json })[];
  /** Calls whose arguments fit the tool's input, and which it must refuse or fail. */
  failing?: readonly SampleCall[];
  /** Calls that go on until they are stopped. */
  slow?: readonly SampleCall[];
  /** How long a stopped call may take to settle. Default 5,000. */
  patienceMs?: number;
}

export interface ToolCase {
  name: string;
  /** Rejects if the plugin is at fault. It closes all that it opens. */
  run(plugin: ToolPlugin, options: ToolCaseOptions): Promise<void>;
}

interface Instance {
  apiVersion: unknown;
  tools: readonly Tool[];
  call(sample: SampleCall, signal?: AbortSignal): Promise<Json>;
  close(): Promise<void>;
}

type Check = (open: () => Promise<Instance>, options: ToolCaseOptions) => Promise<void>;

const TIME_TO_START_MS = 100;

const checks: Record<string, Check> = {
  async "gives apiVersion 1, and tools with distinct names and a description each"(open) {
    const { apiVersion, tools } = await open();
    same(apiVersion, 1, "apiVersion");
    ensure(Array.isArray(tools) && tools.length > 0, 'The plugin gives no "tools".');
    for (const [at, { name, description, run }] of tools.entries()) {
      ensure(/^[\w-]+$/.test(name ?? ""), `The name "${name}" may have only letters, digits, _ and -.`);
      ensure(tools.findIndex((tool) => tool.name === name) === at, `Two tools are named "${name}".`);
      ensure(description?.trim(), `"${name}" has no description, so a model cannot tell what it is for.`);
      ensure(typeof run === "function", `"${name}" has no "run" function.`);
    }
  },

  async "describes each input as an object, in JSON Schema"(open) {
    for (const { name, input } of (await open()).tools) {
      const schema = jsonSchemaOf(name, input ?? {});
      same(schema.type, "object", `The type of the input of "${name}"`);
      toJson(schema, `The input of "${name}"`);
      for (const key of schema.required ?? [])
        ensure(key in (schema.properties ?? {}), `"${name}" requires "${key}" and does not describe it.`);
    }
  },

  async "answers a call of each tool with JSON"(open, { calls }) {
    const instance = await open();
    for (const { name } of instance.tools)
      ensure(
        calls.some(({ tool }) => tool === name),
        `"calls" has no call of "${name}".`,
      );
    for (const call of calls) {
      const result = await instance.call(call);
      if (call.result !== undefined) same(result, call.result, `The result of "${call.tool}"`);
    }
  },

  async "takes calls that overlap"(open, { calls }) {
    const instance = await open();
    for (const call of calls) await Promise.all([instance.call(call), instance.call(call)]);
  },

  async "keeps one run's tools working when another's are closed"(open, { calls }) {
    const [first, second] = [await open(), await open()];
    for (const call of calls) await first.call(call);
    await first.close();
    for (const call of calls) await second.call(call);
  },

  async "fails with a message for the model, and goes on working"(open, { calls, failing = [] }) {
    const instance = await open();
    for (const call of failing) {
      await checked(instance.tools, call);
      const error = await instance.call(call).then(
        () => new Error(),
        (thrown: unknown) => thrown,
      );
      ensure(error instanceof Error && error.message, `"${call.tool}" must throw an Error with a message.`);
    }
    for (const call of calls) await instance.call(call);
  },

  async "settles a call whose signal aborts"(open, { slow = [], patienceMs = 5000 }) {
    const instance = await open();
    for (const call of slow) {
      const stop = new AbortController();
      let hasSettled = false;
      const settle = (): boolean => (hasSettled = true);
      instance.call(call, stop.signal).then(settle, settle);
      await new Promise((resolve) => setTimeout(resolve, TIME_TO_START_MS));
      ensure(!hasSettled, `The slow call of "${call.tool}" ended before it was stopped.`);
      stop.abort();
      await eventually(() => hasSettled, patienceMs, `The end of a stopped call of "${call.tool}"`);
    }
  },
};

/** The tool, and the arguments as a run would hand them to it. */
async function checked(
  tools: readonly Tool[],
  { tool: name, args = {} }: SampleCall,
): Promise<[Tool, unknown]> {
  const tool = tools.find((candidate) => candidate.name === name);
  ensure(tool, `The plugin has no tool "${name}".`);
  const unfit = `The sample arguments do not fit the input of "${name}".`;
  const { value, problems } = compileSchema(jsonSchemaOf(name, tool.input))(args);
  ensure(problems.length === 0, `${unfit} ${problems.join(" ")}`);
  if (!isStandard(tool.input)) return [tool, structuredClone(value)];
  const result = await tool.input["~standard"].validate(structuredClone(value));
  ensure(!result.issues, unfit);
  return [tool, result.value];
}

const files = memoryStore();
const media: ToolCallContext["media"] = {
  put: (blob, options) => upload(files, "default", blob, options?.name, Date.now()),
  get: (given) => readMedia(files, "default", given),
};

function contextOf(signal: AbortSignal): ToolCallContext {
  const none = { input: {}, vars: {}, state: {}, memory: {}, results: {}, received: {} };
  const run = { id: "conformance", namespace: "default", thread: null, cost: 0 };
  return {
    ...none,
    cwd: ".",
    previous: null,
    visit: 1,
    item: null,
    index: null,
    run,
    signal,
    key: crypto.randomUUID(),
    partOf: { run: crypto.randomUUID(), item: null, visit: crypto.randomUUID() },
    media,
    progress() {},
    show() {},
    update() {},
  };
}

async function start(plugin: ToolPlugin, options: ToolCaseOptions): Promise<Instance> {
  const {
    config = {},
    dir = ".",
    embeddings = () => Promise.reject(new Error('Give the cases an "embeddings" function.')),
  } = options;
  const closing = new AbortController();
  const made = await plugin(structuredClone(config), {
    alias: "subject",
    dir,
    embeddings,
    signal: closing.signal,
  });
  return {
    apiVersion: made.apiVersion,
    tools: made.tools,
    async call(sample, signal = new AbortController().signal) {
      const [tool, args] = await checked(made.tools, sample);
      return toJson(await tool.run(args, contextOf(signal)), `The result of "${tool.name}"`);
    },
    async close() {
      if (closing.signal.aborted) return;
      closing.abort();
      await made.close?.();
    },
  };
}

/** What every tool plugin must do. It needs no test runner, and works under any. */
export const toolCases: readonly ToolCase[] = Object.entries(checks).map(([name, check]) => ({
  name,
  async run(plugin, options) {
    const opened: Instance[] = [];
    const open = async (): Promise<Instance> => {
      const instance = await start(plugin, options);
      opened.push(instance);
      return instance;
    };
    try {
      await check(open, options);
    } finally {
      for (const instance of opened) await instance.close();
    }
  },
}));
