import type { Read } from "@graph/spec";
import { join } from "pathe";
import { kindOf } from "../check/python-type.ts";
import { linksOf } from "../lower/wiring.ts";
import { type Agent, END } from "../model.ts";

/** Version 1 must be told what each node writes, and refuses two that can write one plain field at once. */
export interface Writes {
  of(node: string): string[];
  /** The nodes whose list is a guess, from the keys in their source. */
  guessed: string[];
  /** Plain lists that workers write, which become `append` fields. */
  gathered: Set<string>;
}

export function downstreamOf({ edges }: Agent): (from: string) => Set<string> {
  const targets = new Map<string, string[]>();
  for (const [from, to] of edges.flatMap(linksOf)) if (!targets.get(from)?.push(to)) targets.set(from, [to]);
  return (from) => {
    const reached = new Set(targets.get(from));
    for (const name of reached) for (const to of targets.get(name) ?? []) reached.add(to);
    return reached;
  };
}

/** The nodes that may run side by side: some edge of a fork leads to them, and another does not. */
function parallelNodes(agent: Agent): Set<string> {
  const downstream = downstreamOf(agent);
  const parallel = new Set<string>();
  for (const start of new Set(agent.edges.map((edge) => edge.start))) {
    const ways = agent.edges.filter((edge) => edge.start === start);
    if (ways.length < 2) continue;
    const heads = ways.map((edge) =>
      linksOf(edge).flatMap(([from, to]) => (from === start && to !== END ? to : [])),
    );
    const reached = heads.map((names) => new Set(names.flatMap((name) => [name, ...downstream(name)])));
    for (const name of heads.flat()) parallel.add(name);
    for (const names of reached)
      for (const name of names) if (!reached.every((other) => other.has(name))) parallel.add(name);
  }
  return parallel;
}

export async function findWrites(agent: Agent, dir: string, read: Read): Promise<Writes> {
  const { fields } = agent.state;
  const workers = new Set(agent.edges.flatMap((edge) => (edge.type === "fan_out" ? edge.target : [])));
  const parallel = parallelNodes(agent);
  const keys = new Map<string, Set<string>>();
  for (const node of agent.nodes) {
    if (!("code" in node) || !(parallel.has(node.name) || workers.has(node.name))) continue;
    const source = node.code.exists ? ((await read(join(dir, node.code.ref.module))) ?? "") : "";
    const found = source.matchAll(/[{,]\s{0,80}["']?([\p{L}\p{N}_]+)["']?\s{0,80}(?=[:,}])/gu);
    keys.set(node.name, new Set(Array.from(found, ([, key]) => key as string)));
  }
  const writers = (field: string): string[] =>
    [...keys].flatMap(([node, named]) => (named.has(field) ? node : []));
  const lists = fields.filter(({ reducer, schema }) => reducer === "replace" && kindOf(schema) === "array");
  const gathered = new Set(
    lists.map(({ name }) => name).filter((name) => writers(name).some((node) => workers.has(node))),
  );
  const mayWrite = (node: string, field: string): boolean =>
    !keys.has(node) || gathered.has(field) || (!workers.has(node) && String(writers(field)) === node);
  return {
    of: (node) =>
      fields
        .filter(({ name, reducer }) => reducer !== "replace" || mayWrite(node, name))
        .map(({ name }) => name),
    guessed: [...keys.keys()],
    gathered,
  };
}

/** What version 1 routes in another way, as far as the file and its code show. */
export async function lostRouting(agent: Agent, dir: string, read: Read): Promise<string[]> {
  const lost: string[] = [];
  if (parallelNodes(agent).size > 0)
    lost.push(
      "There are no rounds: a node with several incoming edges waits for the branches that can still reach it, and runs once.",
    );
  if (agent.edges.some(({ type }) => type === "conditional"))
    lost.push("A router must give one value, and not a list.");
  for (const node of agent.nodes)
    if (
      "code" in node &&
      node.code.exists &&
      /\bgoto\b/.test((await read(join(dir, node.code.ref.module))) ?? "")
    )
      lost.push(`"${node.name}" fails if it returns a "goto". Wire that with "next".`);
  return lost;
}
