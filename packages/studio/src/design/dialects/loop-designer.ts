import { isLoopId, PRIMITIVES } from "@graph/formats/spec/loop-designer";
import type { Json, JsonObject } from "@graph/spec";
import { type Edit, editSource } from "@graph/spec/edit";
import { getOwn, isObject, mapValues, toText } from "@graph/spec/json";
import { type DiagramEdge, type DiagramNode, oneLine } from "../../canvas/diagram.ts";
import { type Dialect, firstText, freshName, listOf, objectOf, without } from "./dialect.ts";

const SEEDS: Record<string, JsonObject> = {
  prompt: { config: { text: "Answer plainly, and say when you are not sure." } },
  route: { config: { decider: "llm", options: {} } },
  parallel: {
    branches: [
      { name: "first", graph: { nodes: { look: { primitive: "research", config: {} } }, edges: [] } },
    ],
  },
};
const FIRST_MAX_PASSES = 2;

export const canRepeat = ({ primitive }: JsonObject): boolean =>
  primitive === "critic" || primitive === "gate";

export const dataTargets = (edges: readonly JsonObject[], id: string): string[] => [
  ...new Set(edges.filter(({ from, type }) => from === id && type !== "control").map(({ to }) => toText(to))),
];

/** A route's options are its outgoing data edges, so they are made again whenever those change. */
export function withOptions(node: JsonObject, targets: readonly string[]): JsonObject {
  const config = objectOf(node.config);
  const options = Object.fromEntries(
    targets.map((id) => [id, getOwn(objectOf(config.options), id) ?? `Go on to ${id}`]),
  );
  const stale = ["pinned", "fallback"].filter(
    (key) => typeof config[key] === "string" && !targets.includes(config[key]),
  );
  return { ...node, config: { ...without(config, ...stale), options } };
}

function drawNode(id: string, node: JsonObject): DiagramNode {
  const kind = firstText(node.primitive);
  const { text, task, pinned, decider } = objectOf(node.config);
  const branches = listOf(node.branches).map((branch, index) =>
    firstText(objectOf(branch).name, String(index)),
  );
  const notes = [
    kind || "no primitive",
    typeof node.budget === "number" && `budget ${node.budget}`,
    node.on_failure !== "abort" && firstText(node.on_failure),
  ];
  const decision = decider === "llm" ? "The model chooses" : pinned && `Pinned to ${toText(pinned)}`;
  return {
    id,
    kind,
    title: id,
    caption: notes.filter(Boolean).join(" · "),
    summary: oneLine(firstText(text, task, decision, branches.join(" ∥ "))),
    ports: canRepeat(node) ? ["out", "repeat"] : ["out"],
  };
}

export function loopDesigner(file: JsonObject): Dialect {
  // A graph that was saved from the HTTP API is wrapped.
  const root = file.nodes === undefined && isObject(file.graph) ? ["graph"] : [];
  const graph = root.length > 0 ? objectOf(file.graph) : file;
  const nodes = objectOf(graph.nodes);
  const edges = listOf(graph.edges).map(objectOf);

  const routes = (wired: readonly JsonObject[], ids: readonly (Json | undefined)[]): Edit[] =>
    ids.map(toText).flatMap((id): Edit[] => {
      const node = objectOf(getOwn(nodes, id));
      if (node.primitive !== "route") return [];
      return [{ op: "set", path: [...root, "nodes", id], value: withOptions(node, dataTargets(wired, id)) }];
    });
  const cut = (isGone: (edge: JsonObject, index: number) => boolean): Edit[] => [
    ...edges
      .flatMap((edge, index): Edit[] =>
        isGone(edge, index) ? [{ op: "remove", path: [...root, "edges", index] }] : [],
      )
      .reverse(),
    ...routes(
      edges.filter((edge, index) => !isGone(edge, index)),
      edges.filter(isGone).map(({ from }) => from),
    ),
  ];

  return {
    name: "loop-designer",
    palette: PRIMITIVES.map(({ name, description }) => ({ kind: name, about: description })),
    root,
    diagram: {
      nodes: Object.entries(nodes).map(([id, node]) => drawNode(id, objectOf(node))),
      edges: edges.flatMap((edge, index): DiagramEdge[] => {
        const [from, to] = [toText(edge.from), toText(edge.to)];
        if (!Object.hasOwn(nodes, from) || !Object.hasOwn(nodes, to)) return [];
        if (edge.type !== "control") return [{ id: String(index), from, to, kind: "plain" }];
        return [
          {
            id: String(index),
            from,
            to,
            kind: "loop",
            label: `repeat, up to ${toText(edge.max_passes) || "?"}`,
          },
        ];
      }),
    },
    edgePath: (id) => [...root, "edges", Number(id)],

    add(kind) {
      const id = freshName(kind, nodes);
      const value = { primitive: kind, config: {}, ...SEEDS[kind] };
      return { edits: [{ op: "set", path: [...root, "nodes", id], value }], select: { type: "node", id } };
    },

    connect(from, to, port) {
      const type = port === "repeat" ? "control" : "data";
      if (from === to) throw new Error("A node cannot lead to itself.");
      const known = edges.findIndex(
        (edge) => edge.from === from && edge.to === to && (edge.type ?? "data") === type,
      );
      if (known >= 0) return { edits: [], select: { type: "edge", id: String(known) } };
      const value: JsonObject = {
        from,
        to,
        type,
        ...(type === "control" ? { max_passes: FIRST_MAX_PASSES } : {}),
      };
      return {
        edits: [
          { op: "insert", path: [...root, "edges", edges.length], value },
          ...routes([...edges, value], [from]),
        ],
        select: type === "control" ? { type: "edge", id: String(edges.length) } : { type: "node", id: from },
      };
    },

    disconnect: (id) => ({ edits: cut((_, index) => index === Number(id)) }),

    remove: (id) => ({
      edits: [
        ...cut(({ from, to }) => from === id || to === id),
        { op: "remove", path: [...root, "nodes", id] },
      ],
    }),

    rename(text, from, to) {
      if (!isLoopId(to))
        throw new Error("An id has 1 to 64 of A-Z, a-z, 0-9, _ and -, and starts with a letter or a digit.");
      const swap = (object: JsonObject, keys: string[]): JsonObject =>
        mapValues(object, (value, key) => (keys.includes(key) && value === from ? to : value));
      const inRoutes = Object.entries(nodes).flatMap(([id, node]): Edit[] => {
        const { primitive, config } = objectOf(node);
        if (primitive !== "route" || !isObject(config)) return [];
        const path = [...root, "nodes", id, "config"];
        const edits: Edit[] = [{ op: "set", path, value: swap(config, ["pinned", "fallback"]) }];
        return Object.hasOwn(objectOf(config.options), from)
          ? [...edits, { op: "rename", path: [...path, "options", from], to }]
          : edits;
      });
      const inEdges = edges.map(
        (edge, index): Edit => ({
          op: "set",
          path: [...root, "edges", index],
          value: swap(edge, ["from", "to"]),
        }),
      );
      return editSource(text, [
        ...inRoutes,
        ...inEdges,
        { op: "rename", path: [...root, "nodes", from], to },
      ]);
    },
  };
}
