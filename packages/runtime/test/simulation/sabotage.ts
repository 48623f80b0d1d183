import * as runtime from "@graph/runtime";
import { sleep } from "./clock.ts";
import { CUSTOMER, HOUSE, type Invariant, type Library } from "./world.ts";

type Options = Required<runtime.RuntimeOptions>;

const withOptions = (change: (options: Options) => runtime.RuntimeOptions): Library => ({
  ...runtime,
  // One without a store only loads code ahead of the seeds.
  createRuntime: (options) =>
    runtime.createRuntime({ ...options, ...(options?.store && change(options as Options)) }),
});

const withTool = (
  run: (tool: runtime.Tool, args: object, context: runtime.ToolCallContext) => unknown,
): Library =>
  withOptions(({ tools: [tool] }) => ({
    tools: [{ ...tool, run: (args, context) => run(tool, args, context) }],
  }));

const withKey = (change: (key: string) => string): Library =>
  withTool((tool, args, { run, input, visit, index, key }) =>
    tool.run(args, { run, input, visit, index, key: change(key) } as runtime.ToolCallContext),
  );

const withStream = (
  stream: (provider: runtime.Provider, ...call: Parameters<runtime.Provider["stream"]>) => unknown,
) =>
  withOptions(({ providers }) => ({
    providers: providers.map(
      (provider) => ({ ...provider, stream: (...call) => stream(provider, ...call) }) as runtime.Provider,
    ),
  }));

const withUsage = (change: (usage: runtime.TokenUsage) => Partial<runtime.TokenUsage>): Library =>
  withStream(async function* (provider, ...call) {
    for await (const chunk of provider.stream(...call))
      yield chunk.type === "finish" && chunk.usage
        ? { ...chunk, usage: { ...chunk.usage, ...change(chunk.usage) } }
        : chunk;
  });

const withGraph = (change: (source: Record<string, object>) => object): Library => ({
  ...runtime,
  load: (source, options) => runtime.load({ ...(source as object), ...change(source as never) }, options),
});

type Appended = { events: readonly runtime.JournalEvent[]; changes?: runtime.RunChanges };

const withAppend = (change: (appended: Appended) => Partial<Appended>): Library => ({
  ...runtime,
  memoryStore() {
    const store = runtime.memoryStore();
    const append = store.append.bind(store);
    store.append = (lease, length, events, changes) => {
      const changed = { events, changes, ...change({ events, changes }) };
      return append(lease, length, changed.events, changed.changes);
    };
    return store;
  },
});

const withPost = (change: (message: runtime.InboxMessage) => Partial<runtime.InboxMessage>): Library => ({
  ...runtime,
  memoryStore() {
    const store = runtime.memoryStore();
    const post = store.post.bind(store);
    store.post = (id, message) =>
      post(id, message.value?.data ? { ...message, ...change(message) } : message);
    return store;
  },
});

const withoutKey = (key: string, changes?: runtime.RunChanges): runtime.RunChanges | undefined =>
  changes?.thread
    ? {
        ...changes,
        thread: JSON.parse(
          JSON.stringify(changes.thread, (name, value) => (name === key ? undefined : value)),
        ),
      }
    : changes;

/** Runtimes with one fault each, and the invariant that must catch it. */
export const SABOTAGES: [Invariant, string, Library][] = [
  ["one-effect-per-key", "all calls of a run share a key", withKey((key) => key.split(":")[0])],
  ["effect-once", "each try has a new key", withKey((key) => `${key} ${Math.random()}`)],
  ["effect-once", "a tool is not called", withTool(() => ({ number: -1 }))],
  ["approval", "nobody is asked", withGraph(({ tools }) => (tools ? { tools: { ...tools, pay: {} } } : {}))],
  [
    "thread-fold",
    "a turn is lost",
    withAppend(({ changes }) => ({ changes: changes?.thread ? { ...changes, thread: {} } : changes })),
  ],
  [
    "thread-fold",
    "a resumed turn stays beside what its failure left",
    withAppend(({ changes }) => ({ changes: withoutKey("replaces", changes) })),
  ],
  [
    "calls-told",
    "a failed turn loses its calls",
    withAppend(({ changes }) => ({ changes: withoutKey("steps", changes) })),
  ],
  [
    "calls-told",
    "a rewind forgets the calls",
    withAppend(({ changes }) => ({ changes: withoutKey("/turn", changes) })),
  ],
  [
    "memory",
    "a write lands twice",
    withAppend(({ changes }) => ({
      changes: { ...changes, memory: changes?.memory?.flatMap((one) => [one, one]) },
    })),
  ],
  ["bill-capped", "limits are dropped", withGraph(() => ({ limits: {} }))],
  ["bill-reported", "reasoning is not counted", withUsage(() => ({ outputTokens: 1 }))],
  ["bill-reported", "the tier is not read back", withUsage(() => ({ serviceTier: undefined }))],
  ["bill-reported", "the vendor's searches are not counted", withUsage(() => ({ toolUses: 0 }))],
  [
    "bill-reported",
    "cache writes are not counted",
    withUsage(() => ({ cacheWriteTokens: 0, longCacheWriteTokens: 0 })),
  ],
  [
    "bill-reported",
    "a dropped request counts as free",
    withStream(async function* (provider, ...call) {
      try {
        yield* provider.stream(...call);
      } catch (error) {
        throw Object.assign(error, { unbilled: true });
      }
    }),
  ],
  [
    "bill-bounded",
    "a request allows more than its node does",
    withStream((provider, request, options) => provider.stream({ ...request, maxTokens: 1e7 }, options)),
  ],
  [
    "budget-capped",
    "the store forgets which reserved calls were sent",
    withAppend(({ changes }) => ({ changes: changes && { ...changes, sends: undefined } })),
  ],
  [
    "budget-capped",
    "the store grants every reservation",
    {
      ...runtime,
      memoryStore() {
        const store = runtime.memoryStore();
        const { reserve } = store;
        store.reserve = (namespace, wanted, { since }) =>
          reserve(namespace, wanted, { since, maxCost: Infinity });
        return store;
      },
    },
  ],
  [
    "credential-hidden",
    "an error is stored with its key",
    withOptions(({ store }) => ({
      listeners: [
        ({ event }, { id }) =>
          event === "model_error" &&
          store.post(id, { key: "note", at: 0, value: { key: CUSTOMER.SHOP_API_KEY } }),
      ],
    })),
  ],
  [
    "credential-intact",
    "the process's key is used",
    withStream((provider, request, options) =>
      provider.stream({ ...request, apiKey: HOUSE.SHOP_API_KEY }, options),
    ),
  ],
  ["mode", "a mock runtime is real", withOptions(() => ({ mock: undefined, dryRun: undefined }))],
  [
    "timeout",
    "a call waits on the node's time",
    withTool((tool, ...call) => sleep(2500).then(() => tool.run(...call))),
  ],
  [
    "replay",
    "a result is stored wrong",
    withAppend(({ events }) => ({
      events: events.map((event) => (event.event === "model_reply" ? { ...event, cost: 0 } : event)),
    })),
  ],
  ["signals", "a repeat counts again", withPost(({ key }) => ({ key: `${key} ${Math.random()}` }))],
  ["signals", "a signal is dated late", withPost(({ at }) => ({ at: at + 3000 }))],
  [
    "signals",
    "a replay forgets that a signal was taken",
    withAppend(({ events }) => ({
      events: events.map((event) => (event.event === "result" ? { ...event, signal: undefined } : event)),
    })),
  ],
  ["progress", "a tool never answers", withTool(() => new Promise(() => {}))],
];
