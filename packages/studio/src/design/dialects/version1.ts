import type { Document, Json, JsonObject } from "@graph/spec";
import { type Edit, renameNode } from "@graph/spec/edit";
import { valueAt } from "@graph/spec/internal";
import { isObject, mapValues, toText } from "@graph/spec/json";
import { type DiagramEdge, type DiagramNode, oneLine, START, startNode } from "../../canvas/diagram.ts";
import { NODE_TYPES, nodeTypeNamed } from "../../node-types.ts";
import { type Change, type Dialect, firstText, freshName, listOf, objectOf, without } from "./dialect.ts";
import { loopsOf } from "./loops.ts";
import { defaultStart, namesAt } from "./names.ts";
import {
  failureTargets,
  openChoice,
  reads,
  targetsOf,
  withChoiceRenamed,
  withFailureTargets,
  withNext,
  withoutListed,
  withoutMentions,
  withoutTarget,
} from "./wiring.ts";

/** `choice` counts in `next`, so that an edge stays the same when its choice is renamed. */
type EdgeKey = [from: string, to: string, choice: number | "next" | "failure"];
const edgeKey = (id: string): EdgeKey => JSON.parse(id);

function summaryOf(node: JsonObject): string {
  const { description, prompt, prompt_file, tool, run, file, value, fail, over, command, rules } = node;
  const [rule] = listOf(rules).map((each) =>
    Object.entries(without(objectOf(each), "choice"))
      .flat()
      .map(toText)
      .join(" "),
  );
  const [mainKey = "description"] = nodeTypeNamed(node.type)?.usual ?? [];
  return firstText(
    description,
    prompt,
    rule,
    prompt_file,
    tool,
    run,
    file,
    fail,
    value,
    over,
    node[mainKey],
    listOf(command).map(toText).join(" "),
  );
}

function drawNode(id: string, node: JsonObject): DiagramNode {
  const kind = firstText(node.type);
  const notes = [
    kind || "no type",
    node.mode === "resident" && "resident",
    isObject(node.each) && `each ${toText(node.each.type)}`,
    firstText(node.model).split("/").at(-1),
    node.when !== undefined && "conditional",
    node.min_ok !== undefined && `at least ${toText(node.min_ok)} ok`,
    node.handoff === true && "hands over",
    typeof node.public === "boolean" && (node.public ? "public" : "not public"),
    node.pause && `pauses ${toText(node.pause)}`,
  ];
  const caption = notes.filter(Boolean).join(" · ");
  const ports = nodeTypeNamed(kind)?.wires === "none" ? [] : (["out", "failure"] as const);
  return { id, kind, title: toText(node.title) || id, caption, summary: oneLine(summaryOf(node)), ports };
}

function drawEdges(
  nodes: Map<string, JsonObject>,
  start: string[],
  choicesOf: (id: string) => string[],
): { edges: DiagramEdge[]; ends: DiagramNode[] } {
  const edges = new Map<string, DiagramEdge>();
  const ends: DiagramNode[] = [];
  const draw = (from: string, targets: string[], choice: EdgeKey[2], label?: string): void => {
    for (const to of targets.filter((id) => nodes.has(id) || id === ends.at(-1)?.id)) {
      const id = JSON.stringify([from, to, choice]);
      edges.set(id, { id, from, to, label, kind: choice === "failure" ? "failure" : "plain" });
    }
  };
  draw(START, start, "next");
  for (const [id, node] of nodes) {
    if (!isObject(node.next)) draw(id, targetsOf(node.next), "next");
    for (const [index, name] of choicesOf(id).entries()) {
      const targets = targetsOf(objectOf(node.next)[name]);
      if (targets.length === 0) {
        targets.push(`(end ${ends.length})`);
        ends.push({ id: targets[0] as string, kind: "end", title: "End" });
      }
      const isForced = node.on_exhausted !== undefined && toText(node.on_exhausted) === name;
      draw(id, targets, index, isForced ? `${name} · or after ${toText(node.max_visits ?? 3)}` : name);
    }
    draw(id, failureTargets(node), "failure", "on failure");
  }
  return { edges: [...edges.values()], ends };
}

export function version1(document: Document): Dialect {
  const file = objectOf(document.value);
  const written = objectOf(file.nodes);
  const nodes = new Map(namesAt(document, ["nodes"]).map((id) => [id, objectOf(written[id])]));
  const choicesOf = (id: string): string[] => namesAt(document, ["nodes", id, "next"]);
  const start = file.start === undefined ? defaultStart([...nodes.keys()]) : targetsOf(file.start);
  const { edges, ends } = drawEdges(nodes, start, choicesOf);
  const loops = loopsOf(nodes, edges, start);
  for (const edge of edges) if (loops.leadsBack(edge)) edge.kind = "loop";
  const drawn = [...nodes].map(([id, node]) => drawNode(id, node));
  const nodeOf = (id: string): JsonObject => nodes.get(id) ?? {};
  const set = (path: string[], value: Json): Change => ({ edits: [{ op: "set", path, value }] });
  const choiceOf = ([from, , choice]: EdgeKey): string | undefined =>
    typeof choice === "number" ? choicesOf(from)[choice] : undefined;

  return {
    name: "version1",
    palette: Object.entries(NODE_TYPES).map(([kind, { about }]) => ({ kind, about })),
    root: [],
    diagram: { nodes: drawn.length > 0 ? [{ ...startNode, ports: ["out"] }, ...drawn, ...ends] : [], edges },
    rename: renameNode,
    boundOf: loops.boundOf,

    edgePath(id) {
      const key = edgeKey(id);
      if (key[0] === START) return ["start"];
      const choice = choiceOf(key);
      return [
        "nodes",
        key[0],
        key[2] === "failure" ? "on_failure" : "next",
        ...(choice === undefined ? [] : [choice]),
      ];
    },

    add(kind) {
      const id = freshName(kind, written);
      return {
        ...set(["nodes", id], { type: kind, ...nodeTypeNamed(kind)?.seed }),
        select: { type: "node", id },
      };
    },

    connect(from, to, port, saved) {
      if (from === START) return start.length === 1 && start[0] === to ? { edits: [] } : set(["start"], to);
      const node = nodeOf(from);
      const select = { type: "node", id: from } as const;
      const routed = [...new Set([...failureTargets(node), to])];
      if (port === "failure") return { ...set(["nodes", from], withFailureTargets(node, routed)), select };
      const wired = (choice?: string): Change => set(["nodes", from], withNext(node, to, choice));
      const choice = openChoice(node, choicesOf(from), to, objectOf(valueAt(saved, ["nodes", from])));
      if (choice === undefined) return { ...wired(), select };
      const offer = choicesOf(from).includes(choice)
        ? { label: "Make a new choice instead", edits: wired().edits }
        : undefined;
      return {
        ...wired(choice),
        select,
        remark: { message: `The choice "${choice}" now leads to ${to}.`, offer },
      };
    },

    disconnect(id) {
      const key = edgeKey(id);
      const [from, to, way] = key;
      if (from === START) {
        if (file.start === undefined)
          throw new Error("A graph needs a start. Wire Start to another node first.");
        return set([], withoutListed(file, "start", to));
      }
      const node = nodeOf(from);
      const choice = choiceOf(key);
      if (way === "failure")
        return set(
          ["nodes", from],
          withFailureTargets(
            node,
            failureTargets(node).filter((each) => each !== to),
          ),
        );
      const isEnd = !nodes.has(to) && choice !== undefined;
      return set(["nodes", from], isEnd ? withChoiceRenamed(node, choice) : withoutTarget(node, to, choice));
    },

    remove(id) {
      const rest = mapValues(written, (node, name) =>
        isObject(node) && nodes.has(name) && name !== id
          ? withoutMentions(node, id, objectOf(file.defaults))
          : node,
      );
      const edits: Edit[] = [
        { op: "set", path: [], value: { ...withoutListed(file, "start", id), nodes: rest } },
        { op: "remove", path: ["nodes", id] },
      ];
      const users = [...nodes].filter(([name, node]) => name !== id && reads(node, id)).map(([name]) => name);
      const message = `The result of ${id} is still read by ${users.join(", ")}.`;
      return { edits, remark: users.length > 0 ? { message } : undefined };
    },
  };
}
