import { failureTargets, featuresOf, type GraphPlan } from "@graph/spec/plan";
import type { RunEvent } from "../../events.ts";
import type { Platform } from "../../platform/platform.ts";
import type { TestedGraph } from "./case.ts";
import type { NamedNode } from "./graph-index.ts";

/** Something that a run can take: a node, one of its choices, its failure route, or the way past it if it has `when`. */
export type CoverageTarget = { node: string } & (
  | { kind: "node" | "failure" | "passed-over" }
  | { kind: "choice"; choice: string }
);

export interface CoverageCount {
  covered: number;
  total: number;
  /** Rounded down to one decimal, so 100 means all. */
  percent: number;
}

export interface Coverage extends CoverageCount {
  graphs: ({ file: string; missed: CoverageTarget[] } & CoverageCount)[];
}

function countOf(covered: number, total: number): CoverageCount {
  return { covered, total, percent: total === 0 ? 100 : Math.floor((covered * 1000) / total) / 10 };
}

function targetsOf({ path: node, plan }: NamedNode): CoverageTarget[] {
  const choices =
    plan.choices?.map(({ name }): CoverageTarget => ({ node, kind: "choice", choice: name })) ?? [];
  return [
    { node, kind: "node" },
    ...choices,
    ...(plan.when === undefined ? [] : [{ node, kind: "passed-over" as const }]),
    ...(failureTargets(plan).length > 0 ? [{ node, kind: "failure" as const }] : []),
  ];
}

/** Adds up what cases take. A child's file counts once, whichever graph's tests take its nodes. */
export class CoverageTally {
  readonly #platform: Platform;
  /** For each node of each graph, a name that is the same wherever its file is included. */
  readonly #identities = new Map<TestedGraph, Map<string, string>>();
  readonly #taken = new Set<string>();
  readonly #files = new Map<string, string>();

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  add(subject: TestedGraph, events: readonly RunEvent[] = []): void {
    const identities = this.#identities.get(subject) ?? this.#identify(subject);
    this.#identities.set(subject, identities);
    const take = (path: string, what: string): unknown =>
      this.#taken.add(`${identities.get(subject.names.generalPath(path))} ${what}`);
    const passedOver = new Set(
      events.flatMap((event) => (event.event === "skipped" && event.reason !== undefined ? event.task : [])),
    );
    for (const event of events) {
      if ("node" in event && subject.names.callerOf(event.node)) continue;
      if (event.event === "start" && !passedOver.has(event.task)) take(event.node, "node");
      else if (event.event === "skipped" && passedOver.has(event.task)) take(event.node, "passed-over");
      else if (event.event === "routed") take(event.node, "failure");
      else if (event.event === "done")
        for (const choice of [event.choice ?? event.route ?? []].flat()) take(event.node, `choice ${choice}`);
    }
  }

  report(): Coverage {
    const all = new Set<string>();
    const graphs = Array.from(this.#identities, ([{ file, names }, identities]) => {
      const targets = new Map<string, CoverageTarget>();
      for (const target of names.nodes.flatMap(targetsOf)) {
        const key = `${identities.get(target.node)} ${target.kind === "choice" ? `choice ${target.choice}` : target.kind}`;
        if (!targets.has(key)) targets.set(key, target);
        all.add(key);
      }
      const missed = [...targets].filter(([key]) => !this.#taken.has(key)).map(([, target]) => target);
      return { file, ...countOf(targets.size - missed.length, targets.size), missed };
    });
    return { ...countOf([...all].filter((key) => this.#taken.has(key)).length, all.size), graphs };
  }

  #identify({ graph: root, names }: TestedGraph): Map<string, string> {
    // A plan does not keep a child's file name, so a file is identified by its folder, its graph's name and its
    // wiring.
    const fileOf = ({ dir, name, nodes }: GraphPlan): string =>
      JSON.stringify([
        this.#platform.resolve(root.dir ?? ".", dir),
        name,
        nodes.map(({ id, type, next, choices }) => [id, type, next, choices]),
      ]);
    const inside = new Map<string, string>([["", this.#intern(fileOf(root.plan))]]);
    const identities = new Map<string, string>();
    for (const { path, plan } of names.nodes) {
      const slash = path.lastIndexOf("/");
      const identity = `${inside.get(path.slice(0, Math.max(slash, 0)))}/${path.slice(slash + 1)}`;
      identities.set(path, identity);
      // Only a child in a file of its own has `vars`.
      const child = featuresOf(plan).child?.graph;
      inside.set(path, child?.vars ? this.#intern(fileOf(child)) : identity);
    }
    return identities;
  }

  #intern(file: string): string {
    if (!this.#files.has(file)) this.#files.set(file, String(this.#files.size));
    return this.#files.get(file) as string;
  }
}
