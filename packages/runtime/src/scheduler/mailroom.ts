import type { Json } from "@graph/spec/json";
import type { CompiledGraph, CompiledNode, Edge } from "./compile.ts";
import { added } from "./lists.ts";
import { Reachability } from "./reachability.ts";

export interface Message {
  /** Undefined on the `start` edge. */
  from: CompiledNode | undefined;
  /** The visit that sent it. */
  task: number;
  value: Json;
  /** Under the lockstep schedule, the choice whose edge it came by. */
  choice?: string;
}

interface Mailbox {
  node: CompiledNode;
  /** Messages on edges other than back edges. */
  forward: Message[];
  back: Message[];
  busy: boolean;
  /** Busy, or holding any message. */
  active: boolean;
  /** Holding messages until nothing else can reach it. */
  blocked: boolean;
  listed: boolean;
  /** For `join: all`: who has a message in `forward`. */
  senders: Set<CompiledNode | undefined> | undefined;
}

const inFileOrder = (a: Message, b: Message): number => (a.from?.index ?? -1) - (b.from?.index ?? -1);

/** Queues the messages of one call of a graph, and decides which node may run with which of them. */
export class Mailroom {
  readonly #graph: CompiledGraph;
  readonly #boxes: (Mailbox | undefined)[];
  /** For each loop, how many nodes in it are active, at any depth. */
  readonly #activeIn: number[];
  #active = 0;
  #blocked = 0;
  /** Mailboxes that may have become ready. */
  readonly #candidates: Mailbox[] = [];
  #reachability: Reachability | undefined;

  constructor(graph: CompiledGraph) {
    this.#graph = graph;
    this.#boxes = new Array(graph.nodes.length);
    this.#activeIn = graph.loops.map(() => 0);
  }

  send(edge: Edge, message: Message): void {
    const box = this.#box(edge.to);
    if (edge.back && edge.to.runs === "when-settled") box.back = added(box.back, message);
    else box.forward = added(box.forward, message);
    box.senders?.add(message.from);
    this.#changed(box);
  }

  /** The node's visit is over, and all that it sends has been sent. */
  free(node: CompiledNode): void {
    const box = this.#box(node);
    box.busy = false;
    this.#changed(box);
  }

  /** Calls `start` for each node that may run now, and takes it to be busy until it is freed. */
  dispatch<Owner>(
    owner: Owner,
    start: (owner: Owner, node: CompiledNode, messages: Message[]) => void,
  ): void {
    if (this.#blocked > 0) this.#reachability?.update();
    for (const box of this.#candidates) {
      box.listed = false;
      const messages = box.busy ? undefined : this.#take(box);
      if (!messages) continue;
      box.busy = true;
      this.#reachability?.touch(box.node.index);
      start(owner, box.node, messages);
    }
    // Popping keeps the room that the list has, which setting its length would give up.
    while (this.#candidates.pop());
  }

  /** A `join: all` that holds messages which it can never use, with the senders that it did hear from. */
  stuck(): { node: CompiledNode; heard: Set<CompiledNode | undefined> } | undefined {
    const box = this.#active > 0 ? this.#boxes.find((box) => box?.active && box.senders) : undefined;
    return box?.senders && { node: box.node, heard: box.senders };
  }

  #box(node: CompiledNode): Mailbox {
    let box = this.#boxes[node.index];
    if (!box) {
      const senders = node.runs === "when-complete" ? new Set<CompiledNode | undefined>() : undefined;
      box = {
        node,
        forward: [],
        back: [],
        busy: false,
        active: false,
        blocked: false,
        listed: false,
        senders,
      };
      this.#boxes[node.index] = box;
    }
    return box;
  }

  #changed(box: Mailbox): void {
    const { node } = box;
    const active = box.busy || box.forward.length > 0 || box.back.length > 0;
    this.#reachability?.touch(node.index);
    const change = Number(active) - Number(box.active);
    box.active = active;
    this.#consider(box);
    if (change === 0) return;

    this.#active += change;
    for (let loop = node.loop; loop; loop = loop.parent) {
      const count = (this.#activeIn[loop.index] as number) + change;
      this.#activeIn[loop.index] = count;
      if (count <= 1) this.#reachability?.touch(this.#graph.nodes.length + loop.index);
      if (count === 1) this.#consider(this.#boxes[loop.head.index]);
    }
  }

  #consider(box: Mailbox | undefined): void {
    if (!box?.active || box.listed) return;
    box.listed = true;
    this.#candidates.push(box);
  }

  #take(box: Mailbox): Message[] | undefined {
    const { node, forward, back } = box;
    if (box.senders) return box.senders.size === node.incoming ? takeOldest(box) : undefined;
    if (forward.length > 0) {
      if (node.runs === "per-message" && forward.length > 1) return [forward.shift() as Message];
      const blocked = node.runs === "when-settled" && this.#active > 1 && this.#isReachable(node);
      this.#blocked += Number(blocked) - Number(box.blocked);
      box.blocked = blocked;
      if (blocked) return undefined;
      box.forward = [];
      return latestOfEach(forward);
    }
    if (back.length === 0 || this.#activeIn[node.loop?.index ?? -1] !== 1) return undefined;
    box.back = [];
    return latestOfEach(back);
  }

  #isReachable(node: CompiledNode): boolean {
    const { feeds, nodes } = this.#graph;
    const isActive = (vertex: number): boolean => {
      if (vertex >= nodes.length) return this.#activeIn[vertex - nodes.length] !== 0;
      const box = this.#boxes[vertex];
      return box !== undefined && (box.busy || box.forward.length > 0);
    };
    this.#reachability ??= new Reachability(feeds, isActive, (vertex) => this.#consider(this.#boxes[vertex]));
    return this.#reachability.isReachable(node.index);
  }
}

function latestOfEach(messages: Message[]): Message[] {
  if (messages.length === 1) return messages;
  return [...new Map(messages.map((message) => [message.from, message])).values()].sort(inFileOrder);
}

function takeOldest(box: Mailbox): Message[] {
  const oldest = new Map(box.forward.toReversed().map((message) => [message.from, message]));
  box.forward = box.forward.filter((message) => oldest.get(message.from) !== message);
  box.senders = new Set(box.forward.map(({ from }) => from));
  return [...oldest.values()].sort(inFileOrder);
}
