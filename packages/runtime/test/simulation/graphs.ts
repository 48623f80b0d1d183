import type { Graph } from "@graph/runtime";
import { type Bounds, bounds } from "@graph/spec";
import { type Random, random } from "../random.ts";
import { type Deal, dealOf } from "./deals.ts";
import type { Library } from "./world.ts";

type Node = Record<string, unknown>;
export type Limits = { max_cost?: number; max_tokens?: number; max_model_calls?: number };

/** What the audit must know of a node. The item of the map `n1` is `n1/each`. */
export interface Facts {
  kind: "pay" | "errand" | "agent" | "code" | "other" | "child" | "map";
  /** How often it is visited in one call of its graph. */
  visits: number;
  /** The thread's fields that it writes. */
  fields: readonly Field[];
  remembers: boolean;
  /** Of a child: its nodes. */
  members?: readonly string[];
  /** Of a map. */
  items?: number;
}

export interface Shop {
  source: object;
  graph: Graph;
  facts: ReadonlyMap<string, Facts>;
  members: readonly string[];
  limits: Limits;
  deal: Deal;
  /** As if it had no limits. */
  bounds: Bounds;
}

/** A payment to the last needs approval. */
export const PAYEES = ["alice", "bob", "carol"] as const;
/** Seconds. A payment that is not slow takes up to 0.6. */
const TIMEOUTS = { pay: 0.7, child: 4, map: 4 };

/** The order of writes matters to it. */
export const mix = (current: number | null, written: number): number =>
  ((current ?? 0) * 31 + written) % 99_991;

const STATE = {
  total: { type: "number", reduce: "sum", scope: "thread" },
  log: { type: "array", reduce: "append", scope: "thread" },
  seen: { type: "object", reduce: "merge", scope: "thread" },
  chat: { type: "array", reduce: "messages", scope: "thread" },
  mixed: { type: "any", reduce: "./mix.mjs#mix", scope: "thread" },
  last: { type: "any", scope: "thread" },
};
export type Field = keyof typeof STATE;

/** What the node `id` writes. The graph gives it placeholders, and code and the audit give it values. */
export function writesOf(id: string, fields: readonly Field[], amount: unknown, word: string) {
  const tag = `${id} of ${amount}`;
  const message = { role: "user", content: tag, ...(/[05]$/.test(id) && { id }) };
  const all = {
    total: amount,
    log: [tag],
    seen: { [id]: [tag, word] },
    chat: [message],
    mixed: amount,
    last: tag,
  };
  return Object.fromEntries(fields.map((field) => [field, all[field]]));
}

/** Names a visit without the runtime's help: it is the same after any retry, and differs between visits. */
export const siteOf = (id: string, at: string, visit: unknown, index: unknown): string =>
  `${at}/${id}.${visit}.${index ?? ""}`;

/** The vendor reads whose call it is from this. */
export const promptOf = (run: string, site: string, id: string, word: string): string =>
  ["Order", run, site, id, word].join("|");

const [AMOUNT, WORD] = ["{{ input.amount }}", "{{ input.word }}"];
const site = (id: string, { isInMap }: Place): string =>
  siteOf(id, "{{ input.at }}", "{{ visit }}", isInMap ? "{{ index }}" : "");
const prompt = (id: string, place: Place): string => promptOf("{{ run.id }}", site(id, place), id, WORD);

/** A graph that nodes and models call as a tool. */
const ERRAND = JSON.stringify({
  graph: 1,
  description: "Pays two people.",
  input: { at: "string" },
  tools: { pay: {} },
  nodes: {
    first: { type: "tool", tool: "pay", with: { from: "first", to: "alice" }, next: "second" },
    second: { type: "tool", tool: "pay", with: { from: "second", to: "bob" } },
  },
  finally: { type: "transform", value: "Tidied.", delay: "50ms" },
});

/** A child whose history takes several calls to summarise. Each message says whose it is, as a prompt does. */
const RECALL = JSON.stringify({
  graph: 1,
  input: { order: "string" },
  state: { past: { type: "array", reduce: "messages" } },
  nodes: {
    load: {
      type: "transform",
      value: "{{ input.order }}",
      set: {
        past: Array.from({ length: 8 }, (_, n) => ({
          role: n % 2 ? "assistant" : "user",
          content: `{{ input.order }} ${"1234567890".repeat(200)}`,
        })),
      },
      next: "ask",
    },
    ask: { type: "agent", prompt: "{{ input.order }}", history: "past", max_context_tokens: 4000, retry: 1 },
  },
});

/** Where a part of a graph stands. */
interface Place {
  nodes: Record<string, Node>;
  depth: number;
  visits: number;
  /** Beside other work, where validation allows no write to a `replace` field. */
  isParallel: boolean;
  isInMap: boolean;
}

class Builder {
  readonly facts = new Map<string, Facts>();
  readonly #draw: Random;
  /** For `when` and `min_ok`, so that they leave the shape of each seed's graph as it is. */
  readonly #extra: Random;
  readonly #fields: Field[];
  /** The nodes and items that it may still add. Most faults need few, and small graphs run faster. */
  #room: number;
  #ids = 0;
  readonly #attaches: boolean;

  constructor(draw: Random, extra: Random, attaches: boolean) {
    this.#extra = extra;
    this.#draw = draw;
    this.#attaches = attaches;
    this.#room = draw() < 0.05 ? 4 + draw.below(5) : draw.pick([1, 1, 1, 1, 2, 2, 2, 3]);
    this.#fields = (Object.keys(STATE) as Field[]).filter((field) => draw() < (field === "last" ? 0.3 : 0.7));
  }

  /** The `nodes` of a graph, and perhaps its `finally`. */
  body({ depth, isParallel, isInMap }: Omit<Place, "nodes" | "visits">): {
    nodes: Record<string, Node>;
    finally?: Node;
  } {
    const place = { nodes: {}, depth, visits: 1, isParallel, isInMap };
    let open = this.#step([], place);
    while (this.#room > 0 && (depth === 0 || this.#draw() < 0.5)) open = this.#part(open, place);
    // Only now are the targets known.
    for (const node of Object.values<Node>(place.nodes)) {
      if (node.on_failure && (node.next as string[]).length > 0 && this.#draw() < 0.5)
        node.on_failure = { next: node.next };
    }
    this.#askForSuccesses(place.nodes);
    const cleanup = { type: "agent", prompt: prompt("finally", place) };
    return { nodes: place.nodes, ...(depth === 0 && this.#maybe(0.08, { finally: cleanup })) };
  }

  /** Only where a resume can reach the number: no sender is passed over, or leads elsewhere too. */
  #askForSuccesses(nodes: Record<string, Node>): void {
    for (const [id, node] of Object.entries(nodes)) {
      const senders = Object.values(nodes).filter(({ next }) => Array.isArray(next) && next.includes(id));
      const parts = node.each ? (node.over as unknown[]).map(() => node.each as Node) : senders;
      const canMend = parts.every(({ when, next = [id] }) => !when && (next as string[]).length === 1);
      if (parts.length < 2 || !canMend || this.#extra() < 0.4) continue;
      node.min_ok = parts.length - this.#extra.below(2);
      for (const part of parts) if (part.type !== "human") part.on_failure ??= "skip";
    }
  }

  #maybe<T>(chance: number, keys: T): T | undefined {
    return this.#draw() < chance ? keys : undefined;
  }

  /** Adds a part after the nodes whose lists of targets are `open`, and gives its own open lists. */
  #part(open: string[][], place: Place): string[][] {
    const kind = this.#draw();
    if (kind < 0.25) {
      const branch = { ...place, isParallel: true };
      return [...this.#step(open, branch), ...this.#step(open, branch)];
    }
    if (kind > 0.4) return this.#step(open, place);
    const head = `n${this.#ids}`;
    const body = this.#step(open, { ...place, visits: 2 });
    const [id, done] = [`n${this.#ids++}`, []];
    const next = { again: head, done };
    place.nodes[id] = { type: "gate", default: "again", max_visits: 1, on_exhausted: "done", next };
    this.facts.set(id, { kind: "other", visits: 2, fields: [], remembers: false });
    for (const targets of body) targets.push(id);
    return [done];
  }

  #step(open: string[][], place: Place): string[][] {
    const [id, next] = [`n${this.#ids++}`, []];
    place.nodes[id] = {
      ...this.#node(id, id, place),
      ...this.#maybe(0.05, { pause: this.#draw.pick(["before", "after"]) }),
      ...this.#maybe(0.05, { delay: this.#draw.pick([1, 90]) }),
      next,
    };
    for (const targets of open) targets.push(id);
    return [next];
  }

  #node(id: string, name: string, place: Place): Node {
    const draw = this.#draw;
    const isItem = id !== name;
    const nests = --this.#room > 0 && place.depth < 2 && draw() < 0.35;
    const [node, known] = nests ? this.#container(id, place, isItem) : this.#leaf(id, place);
    const writable = this.#fields.filter((field) => field !== "last" || !place.isParallel);
    const fields = draw() < 0.6 ? writable : [];
    const remembers = !nests && draw() < 0.2;
    this.facts.set(name, { ...known, visits: place.visits, fields, remembers });
    const updates = node.type === "code" && draw() < 0.5;
    const writes = updates
      ? { writes: fields, with: { ...(node.with as object), fields } }
      : { set: writesOf(id, fields, AMOUNT, WORD) };
    return {
      ...node,
      ...(fields.length > 0 && writes),
      ...(remembers && { remember: { key: "results", append: true } }),
      ...(node.type !== "human" && {
        ...this.#maybe(0.5, { retry: { count: 1 + draw.below(2), delay: draw.pick([0, 0, 1]) } }),
        ...this.#maybe(known.kind === "pay" ? 0.6 : 0.2, { timeout: TIMEOUTS[known.kind] ?? 2 }),
      }),
      ...this.#maybe(0.15, { on_failure: "skip" }),
      ...(this.#extra() < 0.12 && { when: this.#extra.pick(["visit == 1", "visit == 1", "visit > 1"]) }),
    };
  }

  #container(id: string, place: Place, isItem: boolean): [Node, Pick<Facts, "kind" | "members" | "items">] {
    const draw = this.#draw;
    if (isItem || draw() < 0.4) {
      const body = this.body({ ...place, depth: place.depth + 1 });
      const given = { at: site(id, place), amount: AMOUNT, word: WORD };
      const share = this.#fields.filter((field) => field !== "last" || !place.isParallel);
      return [
        { type: "graph", ...body, with: given, share },
        { kind: "child", members: Object.keys(body.nodes) },
      ];
    }
    const items = draw.pick([2, 2, 2, 4]);
    this.#room -= items / 2 - 1;
    const node = {
      type: "map",
      over: Array.from({ length: items }, () => "same"),
      each: this.#node(id, `${id}/each`, { ...place, visits: 1, isParallel: true, isInMap: true }),
      ...this.#maybe(0.3, { max_parallel: 1 + draw.below(2) }),
      ...this.#maybe(0.2, { settle: true }),
    };
    return [node, { kind: "map", items }];
  }

  #leaf(id: string, place: Place): [Node, Pick<Facts, "kind">] {
    const draw = this.#draw;
    const kind = draw();
    const tools = draw() < 0.25 ? ["pay", "errand"] : ["pay"];
    if (kind < 0.2) {
      const payment = { from: id, to: draw.pick(PAYEES), word: WORD };
      return [{ type: "tool", tool: "pay", with: payment }, { kind: "pay" }];
    }
    if (kind < 0.25)
      return [{ type: "tool", tool: "errand", with: { at: site(id, place) } }, { kind: "errand" }];
    if (kind < 0.6) {
      const node = {
        type: "agent",
        prompt: prompt(id, place),
        tools,
        output: { receipts: ["integer"] },
        max_turns: 3 + draw.below(2),
        repairs: draw.below(2),
        ...(this.#attaches && { attach: ["https://example.com/order.pdf"] }),
        ...this.#maybe(0.2, { fallback_models: ["large"] }),
        ...this.#maybe(0.2, { mode: "resident" }),
      };
      return [node, { kind: "agent" }];
    }
    if (kind < 0.64) {
      const node = { type: "graph", file: "./recall.graph.yaml", with: { order: prompt(id, place) } };
      return [node, { kind: "other" }];
    }
    if (kind < 0.92) {
      const way = draw.pick(["key", "step", "tools", "tools", "models"]);
      const payees = Array.from({ length: 1 + draw.below(3) }, () => draw.pick(PAYEES));
      const node = { type: "code", with: { id, way, payees } };
      // Its conversations share their turns, and no resume gives one back what another has used.
      const turns = payees.length > 1 ? 40 : 4;
      return [{ ...node, ...(way === "models" && { tools, max_turns: turns }) }, { kind: "code" }];
    }
    return [{ type: "human", prompt: `Go on, ${WORD}?`, form: { note: "string" } }, { kind: "other" }];
  }
}

export function limitsOf(draw: Random): Limits {
  const calls = 2 + draw.below(10);
  return draw.pick([{ max_cost: calls / 10 }, { max_tokens: calls * 2000 }, { max_model_calls: calls }]);
}

async function loaded(library: Library, source: object): Promise<Graph> {
  const read = (path: string): string =>
    path.includes("recall") ? RECALL : path.endsWith(".yaml") ? ERRAND : "";
  const graph = await library.load(source, { read });
  // As a compiled graph brings it, so that no run waits for a real import.
  return { ...graph, code: { modules: { "mix.mjs#mix": mix } } };
}

export async function randomShop(library: Library, seed: number): Promise<Shop> {
  const draw = random(~seed);
  const deal = dealOf(random(seed + 0.5 * 2 ** 32));
  const builder = new Builder(draw, random(seed + 0.25 * 2 ** 32), deal.attaches === true);
  const body = builder.body({ depth: 0, isParallel: false, isInMap: false });
  const drawn = draw() < 0.25 ? limitsOf(draw) : {};
  // Limits as tight as these leave a summary only one call, so every other graph with a summary goes without.
  const limits = JSON.stringify(body).includes("recall.graph.yaml") && seed % 2 === 1 ? {} : drawn;
  const models = Object.entries(deal.models).map(([name, entry]) => [
    name,
    { ...entry, model: `${deal.provider}/${entry.model}`, api_key_env: "SHOP_API_KEY" },
  ]);
  const source = {
    graph: 1,
    name: "shop",
    input: { at: "string", amount: "number", word: "string" },
    state: STATE,
    models: Object.fromEntries(models),
    tools: {
      pay: { with: { token: "${BANK_TOKEN}" }, approve: `args.to == "${PAYEES[2]}"` },
      errand: { graph: "./errand.graph.yaml" },
    },
    defaults: { model: "small", ...(deal.maxTokens && { max_tokens: deal.maxTokens }) },
    limits: { ...limits, max_parallel: draw.pick([1, 2, 8]) },
    ...body,
  };
  const graph = await loaded(library, source);
  const most = bounds({ ...graph.plan, limits: {} });
  return {
    source,
    graph,
    facts: builder.facts,
    members: Object.keys(body.nodes),
    limits,
    deal,
    bounds: most,
  };
}

/** Changes nothing, and gives what any shop's next run would begin with. */
export function probeOf(library: Library): Promise<Graph> {
  const nodes = { look: { type: "output", value: "{{ memory.results }}" } };
  return loaded(library, { graph: 1, name: "shop", state: STATE, nodes });
}
