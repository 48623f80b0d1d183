import type { Diagnostic, Document } from "@graph/spec";
import { Place } from "@graph/spec/internal";
import { Fields } from "./fields.ts";
import type { LooperEdge, LooperGraph } from "./graph.ts";
import { entriesOf, type PythonValue, parseJson } from "./python/values.ts";
import { parseYaml } from "./python/yaml.ts";
import { readDefaults, readNode } from "./read-node.ts";

const TOP_KEYS = ["name", "description", "defaults", "limits", "vars", "nodes", "edges"];
const LIMIT_KEYS = ["max_steps", "max_seconds", "max_node_visits", "max_parallel"];
const EDGE_KEYS = ["from", "to", "when", "label", "source", "target"];

/** Reports what is wrong with each part by itself, and goes on past it. */
export function readGraph(document: Document, diagnostics: Diagnostic[]): LooperGraph {
  const place = Place.top(document, diagnostics);
  const top = new Fields(valueIn(document, place), place, "A graph_looper file", TOP_KEYS);
  const limits = readLimits(new Fields(top.get("limits"), place.at("limits"), '"limits"', LIMIT_KEYS));
  const defaults = readDefaults(top);
  const nodes = top.list("nodes").map(([value, at]) => readNode(value, at, defaults, limits.maxNodeVisits));
  const edges = top
    .list("edges")
    .flatMap(([value, at]) => readEdge(new Fields(value, at, "An edge", EDGE_KEYS)));

  const byId = new Map(nodes.toReversed().map((node) => [node.id, node]));
  for (const edge of edges) {
    byId.get(edge.from)?.outgoing.push(edge);
    byId.get(edge.to)?.incoming.push(edge);
  }
  return {
    name: top.word("name") || "unnamed-graph",
    description: top.caption("description"),
    vars: Object.fromEntries(entriesOf(top.mapping("vars")) ?? []),
    limits,
    nodes,
    edges,
    place,
  };
}

function valueIn({ file, text, value }: Document, place: Place): PythonValue {
  if (text === undefined) return value;
  const json = /\.json$/i.test(file) ? parseJson(text) : undefined;
  return (
    json ??
    parseYaml(text, (path, problem) => {
      const at = place.at(...path);
      if (problem === "tag")
        at.error("invalid-yaml", "YAML reads ! as the start of a tag. Put this value in quotes.");
      else
        at.warning("repeated-key", `"${at.name}" is repeated, and only this last value counts.`, {
          key: true,
        });
    })
  );
}

function readLimits(limits: Fields): LooperGraph["limits"] {
  const whole = (key: string, otherwise: number): number =>
    Math.min(Math.trunc(limits.number(key) ?? otherwise), Number.MAX_SAFE_INTEGER);
  return {
    maxSteps: whole("max_steps", 200),
    maxSeconds: limits.number("max_seconds") ?? 1800,
    maxNodeVisits: whole("max_node_visits", 25),
    maxParallel: Math.max(1, whole("max_parallel", 8)),
  };
}

function readEdge(edge: Fields): LooperEdge[] {
  const { place } = edge;
  const fromKey = edge.has("source") && edge.get("from") === undefined ? "source" : "from";
  const toKey = edge.has("target") && edge.get("to") === undefined ? "target" : "to";
  edge.require(fromKey, 'An edge needs "from", the id of the node that it leaves.');
  edge.require(toKey, 'An edge needs "to", the id of the node that it leads to.');
  const [from, to] = [edge.word(fromKey), edge.word(toKey)];
  if (!from || !to) {
    place.drop();
    return [];
  }
  const label = edge.caption("label");
  const ends = { from: place.at(fromKey), to: place.at(toKey) };
  return [{ from, to, when: edge.word("when"), label, place, ends }];
}
