// The handlers, tools and model of the graphs in these tests. Each piece of their work goes through `effect`.

const PLAIN_NODES = ["a", "b", "c", "d", "e", "join", "ship", "tidy", "items"];

/** `effect({ name, label, key })`: the label says which work it is, without relying on the key. */
export function worldOf(effect) {
  const work = (name, { run, visit, item, key }, suffix = "") =>
    effect({ name, label: `${run.id} ${name} ${visit} ${item}`, key: key + suffix });

  const plain = (name) => async (args, context) => {
    await work(name, context);
    return args.value ?? name;
  };

  const tool = (name) => ({
    name,
    description: `Does the ${name}.`,
    input: { type: "object" },
    async run(args, context) {
      await work(name, context);
      return { done: name, ...args };
    },
  });

  async function steps(_, context) {
    for (const name of ["first", "second"])
      await context.step(name, () => work(name, context, `:step:${name}#1`));
    await context.tool("lookup");
    await work("steps", context);
    return "stepped";
  }

  /** Calls each tool on offer, one a turn, and then answers. */
  async function* stream({ model, messages, tools, apiKey, baseUrl }) {
    const start = messages.findLastIndex(({ role }) => role === "user");
    const turn = messages.slice(start).filter(({ role }) => role === "tool").length;
    const key = `${messages[start].content}#${turn}`;
    await effect({ name: "model", label: key, key });
    if (model === "indiscreet") throw new Error(`${baseUrl} refused the key ${apiKey}`);
    const next = tools[turn];
    if (next) yield { type: "tool_call", id: `call${turn}`, name: next.name, args: {} };
    else yield { type: "text", text: `answer to ${messages.length} messages` };
    const usage = { inputTokens: 10, outputTokens: 1000 };
    yield { type: "finish", reason: next ? "tool_calls" : "stop", usage };
  }

  return {
    handlers: { ...Object.fromEntries(PLAIN_NODES.map((name) => [name, plain(name)])), steps },
    tools: ["charge", "email", "lookup"].map(tool),
    providers: [{ apiVersion: 1, name: "fake", stream }],
  };
}
