import type { ErrorInfo } from "@graph/spec/errors";
import { type CompiledNode, type Edge, successors } from "@graph/spec/plan";
import { added } from "./lists.ts";
import { Reachability } from "./reachability.ts";
import type { Message, Schedule, ScheduledCall } from "./schedule.ts";

interface Mailbox {
  node: CompiledNode;
  /** Messages on edges other than back edges. */
  forward: Message[];
  back: Message[];
  busy: boolean;
  /** Busy, or holding any message. */
  active: boolean;
  /** It holds messages until nothing else can reach it. */
  blocked: boolean;
  /** It is among the candidates. */
  listed: boolean;
  /** For `join: all`: who has a message in `forward`. */
  senders: Set<CompiledNode | undefined> | undefined;
}

const inFileOrder = (a: Message, b: Message): number => (a.from?.index ?? -1) - (b.from?.index ?? -1);

/** Starts each node as soon as it has its messages. A join waits until no other branch can reach it. */
export class DefaultSchedule implements Schedule {
  readonly #call: ScheduledCall;
  readonly #boxes: (Mailbox | undefined)[];
  /** For each loop, how many nodes in it are active, at any depth. */
  readonly #activeIn: number[];
  #active = 0;
  #blocked = 0;
  /** Mailboxes that may have become ready. */
  readonly #candidates: Mailbox[] = [];
  #reachability: Reachability | undefined;

  constructor(call: ScheduledCall) {
    const { graph } = call;
    this.#call = call;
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

  advance(ended?: CompiledNode): void {
    if (ended) {
      const box = this.#box(ended);
      box.busy = false;
      this.#changed(box);
    }
    if (this.#blocked > 0) this.#reachability?.update();
    for (const box of this.#candidates) {
      box.listed = false;
      const messages = box.busy ? undefined : this.#take(box);
      if (!messages) continue;
      box.busy = true;
      this.#reachability?.touch(box.node.index);
      this.#call.start(box.node, messages);
    }
    this.#candidates.length = 0;
    if (this.#call.unfinished === 0) this.#call.finish(this.#stuckJoin());
  }

  reopen(node: CompiledNode): boolean {
    const box = this.#box(node);
    if (box.busy) return false;
    box.busy = true;
    this.#changed(box);
    return true;
  }

  /** The error of a `join: all` that holds messages which it can never use. */
  #stuckJoin(): ErrorInfo | undefined {
    const box = this.#active > 0 ? this.#boxes.find((box) => box?.active && box.senders) : undefined;
    if (!box) return undefined;
    const { graph, prefix } = this.#call;
    const { id } = box.node.plan;
    const silent = graph.nodes.filter(
      (node) => !box.senders?.has(node) && successors(node.plan).includes(id),
    );
    const names = silent.map(({ plan }) => `"${plan.id}"`).join(", ") || "the start";
    const message = `"${id}" has join: all, and nothing came from ${names}. Without "join", it waits only for branches that were taken.`;
    return { code: "stuck-join", message, node: prefix + id };
  }

  #box(node: CompiledNode): Mailbox {
    this.#boxes[node.index] ??= {
      node,
      forward: [],
      back: [],
      busy: false,
      active: false,
      blocked: false,
      listed: false,
      senders: node.runs === "when-complete" ? new Set() : undefined,
    };
    return this.#boxes[node.index] as Mailbox;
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
      if (count <= 1) this.#reachability?.touch(this.#call.graph.nodes.length + loop.index);
      if (count === 1) this.#consider(this.#boxes[loop.head.index]);
    }
  }

  #consider(box: Mailbox | undefined): void {
    if (!box?.active || box.listed) return;
    box.listed = true;
    this.#candidates.push(box);
  }

  /** The messages of the node's next visit, if it may start. Those on back edges wait until the rest of the loop is idle. */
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
    const { feeds, nodes } = this.#call.graph;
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
