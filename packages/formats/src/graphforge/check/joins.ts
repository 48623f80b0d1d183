import type { Place } from "@graph/spec/internal";
import { type Edge, END } from "../model.ts";

/** Only this many branches are compared, since each takes a walk of the whole graph. */
const MOST_BRANCHES = 200;

/** Edges into a node do not wait for each other. Only standard ones count here, since they are always taken. */
export function warnOfUnevenJoins(edges: Edge[], top: Place): void {
  const targets = new Map<string, Set<string>>();
  for (const edge of edges)
    if (edge.type === "standard" && edge.end !== END)
      targets.set(edge.start, (targets.get(edge.start) ?? new Set<string>()).add(edge.end));

  const branches = [...targets].flatMap(([fork, heads]) =>
    heads.size > 1 ? [...heads].map((head) => ({ fork, head })) : [],
  );
  const arrivals = new Map<string, number>();
  const warned = new Set<string>();
  for (const { fork, head } of branches.slice(0, MOST_BRANCHES)) {
    const rounds = new Map([[head, 1]]);
    for (const [name, round] of rounds) {
      const key = `${fork}/${name}`;
      const other = arrivals.get(key);
      if (other === undefined) {
        arrivals.set(key, round);
        for (const next of targets.get(name) ?? []) if (!rounds.has(next)) rounds.set(next, round + 1);
      } else if (other !== round && !warned.has(name)) {
        warned.add(name);
        const position = edges.findLastIndex((edge) => edge.type === "standard" && edge.end === name);
        const message = `The branches from "${fork}" reach "${name}" in different rounds, so it runs once for each. To run it once, make them equally long.`;
        top.at("edges", position, "end").warning("uneven-join", message);
      }
    }
  }
}
