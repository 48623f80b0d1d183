import type { Json, JsonObject } from "@graph/spec";
import { setOwn } from "@graph/spec/json";
import { routesOf, type Wiring } from "../lower/wiring.ts";
import {
  type Agent,
  type ChildNode,
  type Edge,
  END,
  type Model,
  type Node,
  START,
  type SupervisorNode,
} from "../model.ts";
import { fillPrompt } from "../prompt.ts";
import type { Handlers } from "./handlers.ts";
import { downstreamOf, type Writes } from "./writes.ts";

/** Version 1 needs a bound on every loop. */
const MAX_PASSES = 25;

type Keys = Record<string, Json | undefined>;

export interface NodeWriterContext {
  agent: Agent;
  wiring: Wiring;
  handlers: Handlers;
  writes: Writes;
  lost: string[];
  /** The path of each child's converted file. */
  children: Map<ChildNode, string>;
}

export const pathTo = (name: string, field: string): string =>
  /^[A-Za-z_]\w*$/.test(field) ? `${name}.${field}` : `${name}[${JSON.stringify(field)}]`;
const literal = (text: string): string => text.replaceAll("{{", '{{ "{{" }}');
const modelKeys = ({ provider, name, temperature, maxTokens }: Model): Keys => ({
  model: `${provider}/${name}`,
  temperature,
  max_tokens: maxTokens,
});

/** Writes the `nodes` of one converted file. */
export class NodeWriter {
  readonly #around: NodeWriterContext;
  readonly #nodes: Record<string, Keys> = {};
  readonly #ids = new Map<string, string>();
  readonly #taken = new Set<string>();
  readonly #downstream: (from: string) => Set<string>;

  constructor(around: NodeWriterContext) {
    this.#around = around;
    this.#downstream = downstreamOf(around.agent);
    for (const { name } of around.agent.nodes) this.#ids.set(name, this.#newId(name));
    this.#ids.set(START, this.#newId("begin")).set(END, this.#newId("done"));
  }

  /** `set` fills the state from the input. */
  write(set: JsonObject): JsonObject {
    const { agent, lost } = this.#around;
    const reached = this.#downstream(START);
    this.#add(START, {
      type: "transform",
      value: "{{ input }}",
      set: Object.keys(set).length > 0 ? set : undefined,
    });
    for (const node of agent.nodes) {
      if (!reached.has(node.name)) lost.push(`"${node.name}" is left out, since no edge leads to it.`);
      else if (node.kind !== "tools") this.#addNode(node);
    }
    setOwn(this.#nodes, this.#id(END), { type: "output", value: "{{ state }}" });
    return this.#nodes as JsonObject;
  }

  #addNode(node: Node): void {
    const { agent, lost } = this.#around;
    const { name, description, interruptBefore, interruptAfter } = node;
    if (interruptBefore && interruptAfter) lost.push(`"${name}" pauses before it runs, and no longer after.`);
    const common = { description, pause: interruptBefore ? "before" : interruptAfter ? "after" : undefined };
    const [fanOut, another] = agent.edges
      .filter((edge) => edge.type === "fan_out")
      .filter(({ target }) => target === name);
    if (!fanOut) {
      this.#add(name, { ...this.#work(node), ...common });
      return;
    }
    if (another) lost.push(`"${name}" maps over "${fanOut.field}" only, though another fan_out leads to it.`);
    lost.push(
      `The node after "${name}" also runs if the list is empty, and the list may have 1,000 items at most.`,
    );
    const isDeclared = agent.state.fields.some((field) => field.name === fanOut.field);
    const over = `{{ ${pathTo(isDeclared ? "state" : "previous", fanOut.field)} }}`;
    const each = this.#work(node, fanOut.key) as JsonObject;
    this.#add(name, { type: "map", ...common, over, max_items: 1000, each });
  }

  #work(node: Node, key?: string): Keys {
    const { agent, handlers, writes, lost, children } = this.#around;
    const args = key === undefined ? undefined : { [key]: "{{ item }}" };
    if (node.kind === "child")
      return {
        type: "graph",
        file: children.get(node),
        with: args ?? {},
        share: node.commonFields.filter((name) => name !== key),
      };
    if (node.kind === "supervisor") return this.#gate(node);
    if (node.kind === "tools" || (node.kind === "review" && !node.code.exists))
      return { type: "transform", value: {} };

    const chains = agent.chains.filter(({ name }) => node.kind === "function" && node.chains.includes(name));
    const [chain] = chains;
    if (agent.edges.some(({ type, start }) => type === "tool_loop" && start === node.name)) {
      lost.push(`"${node.name}" is an agent that calls the tools itself, so its function no longer runs.`);
      return {
        type: "agent",
        ...modelKeys(chain?.model ?? agent.config.chat),
        system: chain && this.#template(chain.prompt),
        ...this.#request(),
        tools: chain?.tools.length ? chain.tools : agent.tools.map(({ name }) => name),
        max_turns: MAX_PASSES,
      };
    }
    if (chain)
      lost.push(
        `The chains of "${node.name}" have no temperature or tools, and get a conversation as one text.`,
      );
    if (new Set(chains.map(({ model }) => JSON.stringify(model))).size > 1)
      lost.push(`All chains of "${node.name}" use the model of "${chain?.name}".`);
    for (const { name, code } of chains)
      if (code.exists) lost.push(`The module of the chain "${name}" is not used.`);
    return {
      type: "code",
      run: handlers.node(node.name, node.code, chains),
      with: args,
      writes: writes.of(node.name),
      ...(chain && { model: modelKeys(chain.model).model, max_turns: 100 }),
    };
  }

  #gate({ name, model, prompt, routeField, code }: SupervisorNode): Keys {
    const { agent, lost } = this.#around;
    if (code.exists) lost.push(`"${name}" is a gate, so its module no longer runs.`);
    const isDeclared = agent.state.fields.some((field) => field.name === routeField);
    return {
      type: "gate",
      ...modelKeys(model),
      system: prompt === undefined ? undefined : this.#template(prompt),
      ...this.#request(),
      prompt: `Who should act next?${this.#history() ? "" : "\n{{ state }}"}`,
      set: isDeclared ? { [routeField]: "{{ result.choice }}" } : undefined,
    };
  }

  #history(): string | undefined {
    return this.#around.agent.state.fields.find(({ reducer }) => reducer === "messages")?.name;
  }

  #request(): Keys {
    const history = this.#history();
    return history ? { history, prompt: "Answer the last message." } : { prompt: "{{ state }}" };
  }

  #template(prompt: string): string {
    const names = new Set(this.#around.agent.state.fields.map(({ name }) => name));
    const marked = literal(fillPrompt(prompt, (name) => (names.has(name) ? `\0${name}\0` : `{${name}}`)));
    return marked.replace(/\0([^\0]+)\0/g, (_, name: string) => `{{ ${pathTo("state", name)} }}`);
  }

  /** Adds the node with its edges. A decision is a node of its own, unless a supervisor makes it. */
  #add(name: string, keys: Keys): void {
    const { agent, wiring } = this.#around;
    const edges = agent.edges.filter(({ start }) => start === name);
    setOwn(this.#nodes, this.#id(name), keys);
    const supervisor = agent.nodes.find((node) => node.name === name && node.kind === "supervisor");
    const direct = wiring.exits(name).next;
    const decisions = edges.filter(({ type }) => type !== "standard");
    const [only, second] = decisions;
    if (keys.type === "gate" && only?.type === "supervisor_route" && !second && direct.length === 0) {
      Object.assign(keys, this.#choose(name, routesOf(only)));
      return;
    }
    const targets = [
      ...direct.map((to) => this.#id(to)),
      ...decisions.flatMap((edge) => this.#decision(edge)),
    ];
    const next = targets.length > 1 ? [...new Set(targets)] : (targets[0] ?? this.#id(END));
    const routes = supervisor?.kind === "supervisor" &&
      keys.type === "gate" && [...supervisor.routesTo, "__end__"];
    keys.next = routes ? Object.fromEntries(routes.map((route) => [route, next])) : next;
  }

  /** The id of the node that the edge's start must lead to. */
  #decision(edge: Edge): string | [] {
    const { handlers, lost } = this.#around;
    if (edge.type === "standard" || edge.type === "tool_loop") return this.#id(edge.end);
    if (edge.type === "fan_out") return this.#id(edge.target);
    const routes = edge.type === "conditional" ? edge.mappings : routesOf(edge);
    if (!routes) {
      lost.push(`The conditional edge from "${edge.start}" has no "mappings", so it is left out.`);
      return [];
    }
    const id = this.#newId(`${this.#id(edge.start)}_route`);
    const work =
      edge.type === "conditional"
        ? { type: "code", run: handlers.router(id, edge.router) }
        : { type: "transform", value: { choice: `{{ ${pathTo("state", edge.field)} }}` } };
    setOwn<Keys>(this.#nodes, id, { ...work, ...this.#choose(edge.start, routes) });
    return id;
  }

  #choose(from: string, routes: { value: string; to: string }[]): Keys {
    const { agent, wiring, lost } = this.#around;
    const target = (name: string): Json => {
      const { description } = agent.nodes.find((node) => node.name === name) ?? {};
      return description === undefined ? this.#id(name) : { to: this.#id(name), description };
    };
    const next = Object.fromEntries(routes.map(({ value, to }) => [value, target(to)]));
    if (!this.#downstream(from).has(from)) return { next };
    const exit = wiring.soonestOut(routes).value;
    lost.push(
      `The loop through "${from}" takes "${exit}" after ${MAX_PASSES} passes. Change its "max_visits" to suit.`,
    );
    return { max_visits: MAX_PASSES, on_exhausted: exit, next };
  }

  #id(name: string): string {
    return this.#ids.get(name) as string;
  }

  #newId(name: string): string {
    let id = name.replace(/[^\p{L}\p{M}\p{N}_-]/gu, "_");
    while (this.#taken.has(id)) id += "_";
    this.#taken.add(id);
    return id;
  }
}
