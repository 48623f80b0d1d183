import type { Chain, Edge, Node, Tool } from "@graph/formats/spec/graphforge";
import { Wiring } from "@graph/formats/spec/internal";
import { conversationsOf, type Definition, type Layout } from "./layout.ts";
import { PythonModule } from "./module.ts";
import { docstring, indent, str } from "./syntax.ts";

/** One definition that becomes the user's. */
export interface Stub extends Definition {
  /** The node, chain, tool or field that it was first needed for. */
  owner: string;
  write(module: PythonModule): string;
}

type NodeWithCode = Extract<Node, { code: unknown }>;

const define = (head: string, about: string, body: string[]): string =>
  `${head}:\n${indent([docstring(about), ...body].join("\n"))}`;

class StubWriter {
  readonly #layout: Layout;
  readonly #wiring: Wiring;
  /** By worker, the key under which it gets its item. */
  readonly #workers: Map<string, string>;
  readonly #toolCallers: Set<string>;
  /** The state imports these modules, so they cannot import it. */
  readonly #belowState: Set<string>;

  constructor(layout: Layout) {
    const { edges, state } = layout.agent;
    this.#layout = layout;
    this.#wiring = new Wiring(layout.agent);
    this.#workers = new Map(
      edges.flatMap((edge) => (edge.type === "fan_out" ? [[edge.target, edge.key]] : [])),
    );
    this.#toolCallers = new Set(edges.flatMap((edge) => (edge.type === "tool_loop" ? edge.start : [])));
    this.#belowState = new Set(
      state.fields.flatMap(({ reducer }) =>
        typeof reducer === "string" ? [] : layout.of("reducer", reducer).path,
      ),
    );
  }

  node(node: NodeWithCode, own: Definition, module: PythonModule): string {
    const isAsync = node.kind !== "review" && node.isAsync;
    const key = this.#workers.get(node.name);
    const state = key === undefined ? this.#state(own, module) : "dict";
    const head = (returns: string): string =>
      `${isAsync ? "async " : ""}def ${own.name}(state: ${state}) -> ${returns}`;
    if (node.kind === "review") {
      const about = "Runs once a person has resumed the thread, with what they changed in the state.";
      return define(head("dict"), about, ["return {}"]);
    }

    const wait = isAsync ? "await " : "";
    const chains = node.chains.map((chain) => module.use(this.#layout.of("chain", chain)));
    const invoke = (chain: string, input: string): string =>
      `${wait}${chain}.${isAsync ? "ainvoke" : "invoke"}(${input})`;
    const hints = chains.map((chain) => `# ${invoke(chain, "text")} calls that chain.`);
    if (node.kind === "supervisor") {
      const settings = `${this.#settings("SUPERVISORS", module)}[${str(node.name)}]`;
      const decide = `return ${wait}${settings}.${isAsync ? "adecide" : "decide"}(state)`;
      return define(head("dict"), node.description ?? "Asks the model which agent goes next.", [
        ...hints,
        decide,
      ]);
    }

    if (key !== undefined) hints.push(`# The state of a worker has only its item: state[${str(key)}].`);
    else
      hints.push(
        "# Return the fields to update, or Command(goto=..., update=...) to choose the next node too.",
      );
    if (this.#toolCallers.has(node.name))
      hints.push(
        `# Add the model's reply to ${str(conversationsOf(this.#layout.agent)[0] ?? "messages")}, and its tool calls are run.`,
      );
    const returns = key === undefined ? `dict | ${module.library("langgraph.types", "Command")}` : "dict";
    return define(head(returns), node.description ?? `The node ${node.name}.`, [...hints, "return {}"]);
  }

  chain({ name, description, tools }: Chain, own: Definition, module: PythonModule): string {
    const settings = `${this.#settings("CHAINS", module)}[${str(name)}]`;
    // The tools are imported on first use: their modules may import this one.
    const toolsFrom = tools.length > 0 ? `tools_from=${str(this.#layout.exports("tools").module)}` : "";
    // GraphForge's users write their own pipe from these two names.
    const [prompt, llm] = [module.variable("prompt"), module.variable("llm")];
    const parser =
      tools.length > 0 ? [] : [`${module.library("langchain_core.output_parsers", "StrOutputParser")}()`];
    const gives = tools.length > 0 ? "the model's message, with its tool calls" : "the model's text";
    const usage = `Takes text, messages or the prompt's variables, and gives ${gives}.`;
    return [
      `${prompt} = ${settings}.prompt()`,
      `${llm} = ${settings}.llm(${toolsFrom})`,
      "",
      `${own.name} = ${[prompt, llm, ...parser].join(" | ")}`,
      docstring([description, usage].filter(Boolean).join("\n\n")),
    ].join("\n");
  }

  tool(
    { name, description = `The tool ${name}.`, serverUrl }: Tool,
    own: Definition,
    module: PythonModule,
  ): string {
    if (serverUrl !== undefined)
      return `${own.name} = ${this.#settings("MCP_SERVERS", module)}[${str(name)}]\n${docstring(description)}`;
    const decorator = `@${module.library("langchain_core.tools", "tool")}(${str(name)})`;
    const body = [
      "# The model reads the docstring and the parameters.",
      `return ${str(`The tool ${name} is not written yet.`)}`,
    ];
    return `${decorator}\n${define(`def ${own.name}(query: str) -> str`, description.trim() || name, body)}`;
  }

  router({ start, mappings }: Edge & { type: "conditional" }, own: Definition, module: PythonModule): string {
    const choices = mappings
      ? `one of ${mappings.map(({ value }) => value).join(", ")}`
      : "a node's name, or END";
    const soonest = mappings ? this.#wiring.soonestOut(mappings).value : "END";
    return define(
      `def ${own.name}(state: ${this.#state(own, module)}) -> str | list[str]`,
      `Chooses what follows ${start}: ${choices}. A list takes several.`,
      ["# Until you write it, it takes the route that ends soonest.", `return ${str(soonest)}`],
    );
  }

  reducer(field: string, own: Definition, module: PythonModule): string {
    const any = module.library("typing", "Any");
    return define(
      `def ${own.name}(current: ${any}, written: ${any}) -> ${any}`,
      `Gives the value of ${field} after a write.`,
      ["# Until you write it, the last write wins.", "return written"],
    );
  }

  #state({ path }: Definition, module: PythonModule): string {
    return this.#belowState.has(path) ? module.library("typing", "Any") : module.use(this.#layout.state);
  }

  #settings(name: string, module: PythonModule): string {
    return module.use({ ...this.#layout.generated.settings, name });
  }
}

/** An agent's stubs, by the path of their file. Several may share one. */
export function stubsOf(layout: Layout): Map<string, Stub[]> {
  const { nodes, chains, tools, edges, state } = layout.agent;
  const writer = new StubWriter(layout);
  const files = new Map<string, Stub[]>();
  const seen = new Set<Definition>();
  const add = (
    own: Definition,
    owner: string,
    write: (own: Definition, module: PythonModule) => string,
  ): void => {
    if (seen.has(own)) return;
    seen.add(own);
    const stub: Stub = { ...own, owner, write: (module) => write(own, module) };
    files.set(own.path, [...(files.get(own.path) ?? []), stub]);
  };
  for (const { name, reducer } of state.fields)
    if (typeof reducer !== "string")
      add(layout.of("reducer", reducer), name, writer.reducer.bind(writer, name));
  for (const tool of tools) add(layout.of("tool", tool.name), tool.name, writer.tool.bind(writer, tool));
  for (const chain of chains)
    add(layout.of("chain", chain.name), chain.name, writer.chain.bind(writer, chain));
  for (const node of nodes)
    if ("code" in node) add(layout.of("node", node.name), node.name, writer.node.bind(writer, node));
  for (const edge of edges)
    if (edge.type === "conditional")
      add(layout.of("router", edge.router), edge.start, writer.router.bind(writer, edge));
  return files;
}

/** The module of a file that holds `all`, with the code of those that are `wanted`. */
export function stubModule(all: readonly Stub[], wanted: readonly Stub[] = all): PythonModule {
  const module = new PythonModule(
    all[0]?.module ?? "",
    all.map(({ name }) => name),
  );
  for (const stub of wanted) module.blocks.push(stub.write(module));
  return module;
}
