import type { Read } from "@graph/spec";
import { join } from "pathe";
import type { Differences } from "../../converting/differences.ts";
import { linksOf } from "../lower/wiring.ts";
import type { Agent, ChildNode, Node } from "../model.ts";
import type { Handlers } from "./handlers.ts";

/** What converting the nodes of one file needs. */
export interface Around {
  agent: Agent;
  handlers: Handlers;
  /** The path of each child's converted file. */
  children: Map<ChildNode, string>;
  /** The text of each node's module, where it has one. */
  sources: Map<Node, string>;
  /** Whether `defaults` has the temperature and `max_tokens` of every chain. */
  hasDefaults: boolean;
  /** The nodes that can follow a node. */
  downstream(from: string): Set<string>;
  list(node: string, sentence: string): void;
  refuse(node: string, message: string): void;
}

export type Reports = Pick<Around, "list" | "refuse">;

/** `parents` names the sub-agent nodes that lead to this file. A refusal points at the first, which is in the root file. */
export function reporting(differences: Differences, parents: string[]): Reports {
  const pathOf = (node: string): string => [...parents, node].join("/");
  return {
    list: (node, sentence) => differences.list(sentence, pathOf(node)),
    refuse: (node, message) =>
      differences.refuse(["nodes", parents[0] ?? node], `"${pathOf(node)}" ${message}`),
  };
}

export async function sourcesOf({ nodes }: Agent, dir: string, read: Read): Promise<Around["sources"]> {
  const sources = new Map<Node, string>();
  for (const node of nodes)
    if ("code" in node && node.code.exists)
      sources.set(node, (await read(join(dir, node.code.ref.module))) ?? "");
  return sources;
}

export function downstreamOf({ edges }: Agent): Around["downstream"] {
  const targets = new Map<string, string[]>();
  for (const [from, to] of edges.flatMap(linksOf)) if (!targets.get(from)?.push(to)) targets.set(from, [to]);
  return (from) => {
    const reached = new Set(targets.get(from));
    for (const name of reached) for (const to of targets.get(name) ?? []) reached.add(to);
    return reached;
  };
}

/** A node, at or after this one, whose way out the user's code or the state decides. */
export function decisionAfter(name: string, { agent, downstream }: Around): string | undefined {
  const later = downstream(name).add(name);
  return agent.edges.find(
    ({ type, start }) => (type === "conditional" || type === "fan_out") && later.has(start),
  )?.start;
}
