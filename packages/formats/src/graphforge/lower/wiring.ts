import { setOwn } from "@graph/spec/json";
import type { Choice, CodeRef } from "@graph/spec/plan";
import { type Agent, type Edge, END } from "../model.ts";
import type { Branch } from "./steps.ts";

export type FanOut = Edge & { type: "fan_out" };

/** The ways out of a node, or of START. */
export interface Exits {
  next: string[];
  choices: Choice[];
  branches: Branch[];
  routers: Record<string, CodeRef>;
}

/** Each pair of nodes that an edge can lead between. */
export function linksOf(edge: Edge): [from: string, to: string][] {
  const { start } = edge;
  switch (edge.type) {
    case "standard":
      return [[start, edge.end]];
    case "conditional":
      return (edge.mappings ?? []).map(({ to }) => [start, to]);
    case "supervisor_route":
      return [
        [start, finishOf(edge)],
        ...edge.routesTo.flatMap((to): [string, string][] => [
          [start, to],
          [to, edge.end],
        ]),
      ];
    case "tool_loop":
      return [
        [start, edge.toolNode],
        [edge.toolNode, start],
        [start, edge.end],
      ];
    case "fan_out":
      return [
        [start, edge.target],
        [edge.target, edge.end],
      ];
  }
}

/** Where `__end__` leads. If the agents return to their supervisor, the original can never finish. */
const finishOf = ({ start, end }: { start: string; end: string }): string => (end === start ? END : end);

export function routesOf(edge: Edge & { type: "supervisor_route" }): { value: string; to: string }[] {
  return [...edge.routesTo.map((to) => ({ value: to, to })), { value: "__end__", to: finishOf(edge) }];
}

/** The edges of one file, by the node that they leave. */
export class Wiring {
  /** The id of the map that runs each fan_out: its target's name, if nothing else leads there. */
  readonly maps = new Map<FanOut, string>();
  readonly #exits = new Map<string, Exits>();
  readonly #senders = new Map<string, string[]>();
  readonly #stepsToEnd = new Map([[END, 0]]);

  constructor({ edges, nodes }: Agent) {
    for (const [from, to] of edges.flatMap(linksOf))
      if (!this.#senders.get(to)?.push(from)) this.#senders.set(to, [from]);
    const sending = new Set([...this.#senders.values()].flat());
    for (const { name } of nodes) if (!sending.has(name)) this.#stepsToEnd.set(name, 1);
    for (const [name, steps] of this.#stepsToEnd)
      for (const from of this.#senders.get(name) ?? [])
        if (!this.#stepsToEnd.has(from)) this.#stepsToEnd.set(from, steps + 1);
    for (const [position, edge] of edges.entries()) this.#add(edge, position);
  }

  exits(name: string): Exits {
    const exits = this.#exits.get(name) ?? { next: [], choices: [], branches: [], routers: {} };
    this.#exits.set(name, exits);
    return exits;
  }

  /** The way that ends soonest, and of several the last. A dry run takes it. */
  soonestOut<Way extends { to: string }>(ways: Way[]): Way {
    const steps = ({ to }: Way): number => this.#stepsToEnd.get(to) ?? Infinity;
    return ways.reduce((best, way) => (steps(way) <= steps(best) ? way : best));
  }

  #add(edge: Edge, position: number): void {
    const { start } = edge;
    const { branches, routers } = this.exits(start);
    switch (edge.type) {
      case "standard":
        this.#link(start, edge.end);
        break;
      case "conditional":
        setOwn(routers, `router ${edge.router.module}.${edge.router.name}`, edge.router.ref);
        branches.push({
          kind: "router",
          source: `router ${edge.router.module}.${edge.router.name}`,
          ...(edge.mappings && this.#choices(start, edge.mappings)),
        });
        break;
      case "supervisor_route":
        branches.push({ kind: "field", source: edge.field, ...this.#choices(start, routesOf(edge)) });
        for (const agent of edge.routesTo) this.#link(agent, edge.end);
        break;
      case "tool_loop":
        branches.push({
          kind: "tools",
          calls: this.#choice(start, "tools", edge.toolNode),
          done: this.#choice(start, "__end__", edge.end),
        });
        this.#link(edge.toolNode, start);
        break;
      case "fan_out": {
        const id =
          this.#senders.get(edge.target)?.length === 1 ? edge.target : `${edge.target}:${position + 1}`;
        this.maps.set(edge, id);
        branches.push({
          kind: "items",
          field: edge.field,
          choice: this.#choice(start, `each of ${edge.field}`, id),
        });
        this.#link(edge.target, edge.end);
      }
    }
  }

  #link(from: string, to: string): void {
    const { next } = this.exits(from);
    if (to !== END && !next.includes(to)) next.push(to);
  }

  #choices(
    from: string,
    mappings: { value: string; to: string }[],
  ): { choices: Record<string, string>; dry: string } {
    const choices = Object.fromEntries(
      mappings.map(({ value, to }) => [value, this.#choice(from, value, to)]),
    );
    return { choices, dry: this.soonestOut(mappings).value };
  }

  /** Two edges from one node may use one word for different targets. */
  #choice(from: string, word: string, target: string): string {
    const { choices } = this.exits(from);
    const to = target === END ? [] : [target];
    const taken = choices.find(({ name }) => name === word);
    if (taken) return taken.to[0] === to[0] ? word : this.#choice(from, `${word} (${target})`, target);
    choices.push({ name: word, to });
    return word;
  }
}
