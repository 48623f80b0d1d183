import type { Json, JsonObject } from "@graph/spec";
import { isList, setOwn } from "@graph/spec/json";
import { fieldOf, type Keys, usableId } from "../../converting/syntax.ts";
import { MAX_ITEMS } from "../lower/plan.ts";
import { type FanOut, routesOf, Wiring } from "../lower/wiring.ts";
import { type Edge, END, type Node, START } from "../model.ts";
import { type Around, decisionAfter } from "./around.ts";
import { hasToolLoop, isGate, MAX_PASSES, NULLS, workOf, writesOf } from "./nodes.ts";

/** A node as it takes part in a round. As the target of a `fan_out` it has a key, and the expression of its items. */
type Member = { name: string; key?: string; over?: string };
type Decision = Exclude<Edge, { type: "standard" | "tool_loop" }>;

const TOO_MANY = "too many passes";

/**
 * Writes the `nodes` of one converted file, a round at a time. A round of one node is that node. A round of several
 * has a step before them and one after, so that each sees the state and is stopped by a failure as in the original.
 */
export class RoundWriter {
  readonly #around: Around;
  readonly #wiring: Wiring;
  readonly #byName: Map<string, Node>;
  readonly #nodes: Record<string, Keys> = {};
  /** The id at which each round starts, by its members. */
  readonly #entries = new Map<string, string>();
  readonly #unwritten: (() => void)[] = [];
  readonly #ids = new Map<string, string>();
  readonly #taken = new Set<string>();
  readonly #placed = new Set<string>();
  readonly #done: string;
  #tooMany: string | undefined;

  constructor(around: Around) {
    this.#around = around;
    this.#wiring = new Wiring(around.agent);
    this.#byName = new Map(around.agent.nodes.map((node) => [node.name, node]));
    for (const name of this.#byName.keys()) this.#ids.set(name, this.#newId(name));
    this.#done = this.#newId("done");
  }

  /** `set` fills the state from the input. Only the root has an output. */
  write(set: JsonObject, isRoot: boolean): JsonObject {
    const { handlers, list, refuse } = this.#around;
    const begin = this.#add(this.#newId("begin"), {
      type: "transform",
      value: {},
      set: Object.keys(set).length > 0 ? set : undefined,
    });
    begin.next = this.#leave(START, undefined);
    const most = 100 + 10 * this.#byName.size;
    for (const [count, writeRound] of this.#unwritten.entries()) {
      if (count === most) {
        refuse(
          [...this.#placed].at(-1) ?? START,
          `is among branches that can meet in more than ${most} ways. Give them the same length.`,
        );
        break;
      }
      writeRound();
    }
    for (const { name, kind } of this.#byName.values())
      if (kind !== "tools" && !this.#placed.has(name))
        list(name, "It is left out, since no edge leads to it.");
    if (this.#tooMany)
      this.#add(this.#tooMany, { type: "output", fail: `A loop has not ended after ${MAX_PASSES} passes.` });
    if (this.#entries.has("[]") && isRoot) {
      const output = this.#newId("output");
      this.#add(this.#done, { type: "code", run: handlers.helper("finalState"), next: output });
      this.#add(output, { type: "output" });
    } else if (this.#entries.has("[]")) this.#add(this.#done, { type: "output", value: null });
    return this.#nodes as JsonObject;
  }

  #entryOf(given: Member[]): string {
    // Updates are written in the order of the names, and those of workers last.
    const order = ({ name, key }: Member): string => `${key === undefined ? 0 : 1}${name}`;
    const unique = new Map(
      given.filter(({ name }) => name !== END).map((member) => [JSON.stringify(member), member]),
    );
    const members = [...unique.values()].sort((a, b) => (order(a) < order(b) ? -1 : 1));
    const key = JSON.stringify(members);
    let id = this.#entries.get(key);
    if (id !== undefined) return id;
    const [first, second] = members;
    if (!first) id = this.#done;
    else id = second ? this.#newId(`before_${this.#ids.get(first.name)}`) : this.#place(first.name);
    const entry = id;
    this.#entries.set(key, entry);
    if (first)
      this.#unwritten.push(() =>
        second ? this.#writeSeveral(members, entry) : this.#writeOne(first, entry),
      );
    return entry;
  }

  /** A node that is in rounds with different members is written once for each. */
  #place(name: string): string {
    const id = this.#ids.get(name) as string;
    if (!this.#placed.has(name)) {
      this.#placed.add(name);
      return id;
    }
    this.#around.list(
      name,
      "It runs beside different nodes in different rounds, so it is written several times, and each copy counts its own visits.",
    );
    return this.#newId(id);
  }

  #writeOne(member: Member, id: string): void {
    const { agent, handlers } = this.#around;
    const node = this.#byName.get(member.name) as Node;
    const { name, interruptBefore, interruptAfter } = node;
    let [last, keys] = [
      id,
      this.#add(id, { ...this.#work(member, false), pause: interruptBefore ? "before" : undefined }),
    ];
    const goOn = (wanted: string, more: Keys): void => {
      last = this.#newId(wanted);
      keys.next = isGate(node) && last !== id && keys === this.#nodes[id] ? this.#choices(node, last) : last;
      keys = this.#add(last, more);
    };
    if (member.key !== undefined && node.kind !== "child") goOn(`after_${id}`, this.#endOfRound([id]));
    if (hasToolLoop(node, agent)) goOn(`after_${id}`, { type: "code", run: handlers.helper("afterTools") });
    // A router also sees the keys of the update that are no fields.
    let update: Json | undefined = node.kind === "child" ? undefined : `{{ ${fieldOf("results", last)} }}`;
    if (isGate(node)) update = { [node.routeField]: `{{ ${fieldOf("results", id)}.choice }}` };
    if (interruptAfter && keys.pause) goOn(`after_${id}`, { type: "transform", value: {} });
    if (interruptAfter) keys.pause = "after";
    const next = this.#leave(name, update, last);
    keys.next = isGate(node) && last === id ? this.#choices(node, next) : next;
  }

  #choices({ routesTo }: Node & { routesTo: string[] }, to: string): JsonObject {
    const routes = [...routesTo, "__end__"].map((route) => {
      const description = this.#byName.get(route)?.description;
      return [route, description === undefined ? to : { to, description }];
    });
    return Object.fromEntries(routes);
  }

  #writeSeveral(members: Member[], id: string): void {
    const nodes = members.map(({ name }) => this.#byName.get(name) as Node);
    const ids = members.map(({ name }) => this.#place(name));
    const after = this.#newId(`after_${ids[0]}`);
    const pause = (when: "before" | "after", isAsked: boolean): Keys => (isAsked ? { pause: when } : {});
    this.#add(id, {
      type: "transform",
      value: "{{ state }}",
      ...pause(
        "before",
        nodes.some((node) => node.interruptBefore),
      ),
      next: ids,
    });
    for (const [at, member] of members.entries()) {
      this.#checkBeside(nodes[at] as Node, member, members);
      this.#add(ids[at] as string, { ...this.#work(member, true), next: after });
    }
    const writers = ids.filter((_, at) => nodes[at]?.kind !== "child");
    const end = this.#add(after, {
      ...this.#endOfRound(writers),
      ...pause(
        "after",
        nodes.some((node) => node.interruptAfter),
      ),
    });
    end.next = this.#entryOf(members.flatMap(({ name }) => this.#direct(name)));
  }

  #checkBeside(node: Node, member: Member, members: Member[]): void {
    const { agent, list, refuse } = this.#around;
    const { name } = node;
    const beside = `runs in one round with "${members.find((other) => other !== member)?.name}"`;
    if (isGate(node) || this.#wiring.exits(name).branches.length > 0)
      refuse(
        name,
        `${beside} and decides what runs next, which in version 1 could go another way. Move the decision to a node after the branches have met.`,
      );
    if (node.kind !== "child") return;
    const shared = agent.state.fields.filter(
      (field) => node.commonFields.includes(field.name) && field.name !== member.key,
    );
    const plain = shared.find(({ reducer }) => reducer === "replace");
    const decider = shared.length > 0 ? decisionAfter(name, this.#around) : undefined;
    if (plain)
      refuse(
        name,
        `${beside} and shares "${plain.name}", so version 1 would go on after a conflict that stops this file. Give the field a reducer, or run the sub-agent in a round of its own.`,
      );
    else if (decider !== undefined)
      refuse(
        name,
        `${beside}, and would write in another order, so the edge from "${decider}" could lead elsewhere. Run the sub-agent in a round of its own.`,
      );
    else if (shared.length > 0)
      list(name, "Its writes land when it ends, and not in the order of the names.");
  }

  #endOfRound(ids: string[]): Keys {
    const { agent, handlers } = this.#around;
    const updates = ids.map((id) => `{{ ${fieldOf("results", id)} }}`);
    return { type: "code", run: handlers.helper("endOfRound"), with: { updates }, writes: writesOf(agent) };
  }

  #work({ name, key, over }: Member, isBeside: boolean): Keys {
    const { agent, refuse } = this.#around;
    const node = this.#byName.get(name) as Node;
    const { description } = node;
    if (node.kind === "tools")
      refuse(
        name,
        "is the tool node of a tool_loop, and another edge leads to it. Version 1 has no such node, so remove that edge.",
      );
    if (key !== undefined && (isGate(node) || hasToolLoop(node, agent)))
      refuse(
        name,
        "is a worker that asks a model what to do, and in version 1 it would not see its item. Put it in a sub-agent.",
      );
    const work = workOf(node, this.#around, key, isBeside);
    if (key === undefined) return { ...work, description };
    return {
      type: "map",
      description,
      over: `{{ ${over} }}`,
      max_items: MAX_ITEMS,
      each: work as JsonObject,
    };
  }

  /** The nodes that always follow. Those that follow a tool loop do, once its agent has answered. */
  #direct(name: string): Member[] {
    const { agent, refuse } = this.#around;
    const { next, branches } = this.#wiring.exits(name);
    const loop = agent.edges.find((edge) => edge.type === "tool_loop" && edge.start === name);
    if (loop?.type !== "tool_loop") return next.map((to) => ({ name: to }));
    const [node, tools] = [this.#byName.get(name), this.#byName.get(loop.toolNode)];
    if ([node, tools].some((each) => each?.interruptBefore || each?.interruptAfter))
      refuse(
        name,
        'pauses on each pass of its tool_loop, and the agent that it would become calls its tools unasked. Take the pause out, convert the file, and give the tools "approve: true".',
      );
    const toolExits = this.#wiring.exits(loop.toolNode);
    if (
      node?.kind !== "function" ||
      next.length + branches.length > 1 ||
      toolExits.next.length + toolExits.branches.length > 1
    )
      refuse(
        name,
        "has a tool_loop that an agent cannot stand in for. Give the loop a plain node, a tool node of its own, and no other edges out.",
      );
    return [{ name: loop.end }];
  }

  /** The id that a node alone in its round leads to. `last` is the step whose result is its update. */
  #leave(name: string, update: Json | undefined, last?: string): string {
    const decisions = this.#around.agent.edges.filter(
      (edge): edge is Decision =>
        edge.start === name && edge.type !== "standard" && edge.type !== "tool_loop",
    );
    if (decisions.length > 4) {
      this.#around.refuse(name, "has more than 4 edges that decide. Spread them over several nodes.");
      return this.#done;
    }
    const decide = ([edge, ...rest]: Decision[], chosen: Member[]): string => {
      if (!edge) return this.#entryOf(chosen);
      const id = this.#newId(`${this.#ids.get(name) ?? "begin"}_route`);
      const onward = (...members: Member[]): string => decide(rest, [...chosen, ...members]);
      const keys = this.#add(id, {});
      Object.assign(
        keys,
        edge.type === "fan_out" ? this.#fanOut(edge, last, onward) : this.#router(edge, id, update, onward),
      );
      if (keys.next && this.#around.downstream(name).has(name)) this.#bound(name, keys);
      return id;
    };
    return decide(decisions, this.#direct(name));
  }

  #fanOut(
    { field, key, target }: FanOut,
    last: string | undefined,
    onward: (...members: Member[]) => string,
  ): Keys {
    const { type, fields } = this.#around.agent.state;
    const isDeclared = fields.some(({ name }) => name === field);
    const startsEmpty =
      type === "pydantic" && fields.some((each) => each.name === field && isList(each.default));
    const over = fieldOf(
      isDeclared ? "state" : last === undefined ? "previous" : `dyn(${fieldOf("results", last)})`,
      field,
    );
    const wasNull = fieldOf(`state.${NULLS}`, field);
    return {
      type: "gate",
      description: `"${field}" must hold a list.`,
      rules: [
        {
          if: startsEmpty ? `${over} == [] || ${over} == null && ${wasNull} == null` : `${over} == []`,
          choice: "none",
        },
        { if: `type(${over}) == list`, choice: "items" },
      ],
      next: { items: onward({ name: target, key, over }), none: onward() },
    };
  }

  #router(
    edge: Exclude<Decision, FanOut>,
    id: string,
    update: Json | undefined,
    onward: (member: Member) => string,
  ): Keys {
    const { handlers, list } = this.#around;
    const routes = edge.type === "conditional" ? edge.mappings : routesOf(edge);
    if (!routes) {
      list(edge.start, 'Its conditional edge has no "mappings", so the run now fails there.');
      return { type: "output", fail: 'This router has no "mappings". Wire its choices with "next".' };
    }
    if (edge.type === "conditional")
      list(edge.start, "Its router now fails if it gives no value, or several.");
    const values = routes.map(({ value }) => value);
    const run =
      edge.type === "conditional"
        ? handlers.router(id, edge.router, values)
        : handlers.field(id, edge.field, values);
    // A dry run takes the first choice.
    const soonest = this.#wiring.soonestOut(routes);
    const ordered = [soonest, ...routes.filter((route) => route !== soonest)];
    const next = Object.fromEntries(ordered.map(({ value, to }) => [value, onward({ name: to })]));
    return { type: "code", run, with: update === undefined ? undefined : { update }, next };
  }

  /** To leave by one of the loop's own ways would run nodes that the original may never reach. */
  #bound(name: string, keys: Keys): void {
    this.#around.list(
      name,
      `The run now fails once its loop has made ${MAX_PASSES} passes. Change "max_visits" to suit.`,
    );
    this.#tooMany ??= this.#newId("too_many_passes");
    Object.assign(keys, {
      max_visits: MAX_PASSES,
      on_exhausted: TOO_MANY,
      next: { ...(keys.next as JsonObject), [TOO_MANY]: this.#tooMany },
    });
  }

  #add(id: string, keys: Keys): Keys {
    setOwn(this.#nodes, id, keys);
    return keys;
  }

  #newId(name: string): string {
    let id = usableId(name.replace(/[^\p{L}\p{M}\p{N}_-]/gu, "_"));
    while (this.#taken.has(id)) id += "_";
    this.#taken.add(id);
    return id;
  }
}
