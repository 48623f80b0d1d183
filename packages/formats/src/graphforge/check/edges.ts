import { didYouMean } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { isList } from "@graph/spec/json";
import { type Edge, END, type Node, START, type State } from "../model.ts";
import { checkName } from "./nodes.ts";
import type { FileContext } from "./parts.ts";
import { identifierOf } from "./project.ts";
import { kindOf } from "./python-type.ts";
import type { EdgeShape } from "./shape.ts";

const MARKS = new Map([
  ["__start__", START],
  ["__end__", END],
]);
const spelled = (name: string): string => MARKS.get(name) ?? name;
const interruptsBefore = (shape: EdgeShape): boolean =>
  shape.interrupt_before ?? shape.type === "interrupt_before";

/** Checks the edges. It adds the nodes that they imply to `nodes`, and puts their interrupts on them. */
export async function checkEdges(
  reading: FileContext,
  state: State,
  nodes: Map<string, Node>,
): Promise<Edge[]> {
  const { file, top } = reading;
  const placed = file.edges.map((shape, at) => ({ shape, place: top.at("edges", at) }));
  for (const { shape, place } of placed) await addImpliedNodes(shape, place, reading, nodes);

  const edges: Edge[] = [];
  for (const { shape, place } of placed) {
    const reader = new EdgeReader(shape, place, reading, state, nodes);
    const edge = await reader.read();
    reader.markInterrupts(edge);
    edges.push(edge);
  }
  if (!edges.some(({ start }) => start === START))
    top.at("edges").error("missing-key", 'No edge leaves START. Add one with "start: START".', { key: true });
  return edges;
}

async function addImpliedNodes(
  shape: EdgeShape,
  place: Place,
  { sources }: FileContext,
  nodes: Map<string, Node>,
): Promise<void> {
  const flags = { interruptBefore: false, interruptAfter: false };
  const { tool_node: tools = "tools" } = shape;
  if (shape.type === "tool_loop" && !nodes.has(tools)) {
    checkName(tools, place.at("tool_node"));
    nodes.set(tools, { kind: "tools", name: tools, ...flags });
  }
  const name = spelled(shape.end ?? END);
  if (!interruptsBefore(shape) || name === END || nodes.has(name)) return;
  checkName(name, place.at("end"));
  const code = await sources.find(`graphs.nodes.${identifierOf(name)}`, identifierOf(name));
  nodes.set(name, { kind: "review", name, code, ...flags });
}

class EdgeReader {
  readonly #shape: EdgeShape;
  readonly #place: Place;
  readonly #reading: FileContext;
  readonly #state: State;
  readonly #nodes: Map<string, Node>;

  constructor(shape: EdgeShape, place: Place, reading: FileContext, state: State, nodes: Map<string, Node>) {
    this.#shape = shape;
    this.#place = place;
    this.#reading = reading;
    this.#state = state;
    this.#nodes = nodes;
  }

  async read(): Promise<Edge> {
    const { type, end: written = END, tool_node: toolNode = "tools" } = this.#shape;
    const start = this.#node(this.#shape.start, this.#place.at("start"), START);
    const end = this.#node(written, this.#place.at("end"), END);
    if (type === "conditional") return this.#conditional(start);
    if (type === "supervisor_route") return this.#supervisorRoute(start, end);
    if (type === "fan_out") return this.#fanOut(start, end);
    if (type !== "tool_loop") {
      this.#required("end", "Name the node that it leads to, or END.");
      return { type: "standard", start, end };
    }
    if (start === START)
      this.#place.at("start").error("unknown-node", "A tool loop starts at the node that calls the model.");
    if (!this.#state.fields.some(({ reducer }) => reducer === "messages")) {
      const message =
        'The state has no "List[BaseMessage]" field, so the results of the tools reach no model.';
      this.#place.at("type").warning("unknown-name", message);
    }
    return { type, start, toolNode, end };
  }

  markInterrupts(edge: Edge): void {
    const end = spelled(this.#shape.end ?? END);
    // Nothing can pause before END, so on a tool loop that ends there, the pause is before its tools.
    const before = this.#nodes.get(end === END && edge.type === "tool_loop" ? edge.toolNode : end);
    const after = this.#nodes.get(edge.start);
    const idle = (key: string, side: string): void =>
      this.#place
        .at(key)
        .warning(
          "unknown-node",
          `It has no effect, since the edge's "${side}" is not a node. Put it on the node itself.`,
        );
    if (interruptsBefore(this.#shape)) {
      if (before) before.interruptBefore = true;
      else idle("interrupt_before", "end");
    }
    if (!this.#shape.interrupt_after) return;
    if (after) after.interruptAfter = true;
    else if (edge.start === START) idle("interrupt_after", "start");
  }

  async #conditional(start: string): Promise<Edge> {
    const { router = {}, mappings } = this.#shape;
    const { module = "routers.router", function: name = `route_after_${identifierOf(start)}` } = router;
    this.#required("router", 'Give the "module" and "function" that choose the next node.');
    const { sources } = this.#reading;
    const place = this.#place.at("mappings");
    const pairs = isList(mappings) ? mappings.map((to) => [to, to] as const) : Object.entries(mappings ?? {});
    const routes = pairs.map(([value, to], at) => ({
      value,
      to: this.#node(to, place.at(isList(mappings) ? at : value), END),
    }));
    return {
      type: "conditional",
      start,
      router: await sources.require(module, name, this.#place.at("router")),
      ...(routes.length > 0 && { mappings: routes }),
    };
  }

  #supervisorRoute(start: string, end: string): Edge {
    const node = this.#nodes.get(start);
    const supervisor = node?.kind === "supervisor" ? node : undefined;
    const nodePlace = this.#reading.top.at("nodes", start);
    const own = this.#reading.file.nodes[start];
    const { routes_to: wired, route_field: field = own?.route_field ?? "next" } = this.#shape;
    const listed = own?.routes_to;
    const place = (wired ? this.#place : nodePlace).at("routes_to");
    const routesTo = (wired ?? listed ?? []).map((name, at) => this.#node(name, place.at(at), END));
    if (routesTo.length === 0)
      this.#place.error("missing-key", 'A supervisor_route edge needs "routes_to", here or on its node.');
    if (wired && listed && String(wired.toSorted()) !== String(listed.toSorted())) {
      const message = `The node's "routes_to" differs. The model is offered that list, and only this one is wired.`;
      place.warning("route-mismatch", message, { key: true });
    }
    if (supervisor?.routesTo.length === 0) supervisor.routesTo = routesTo;

    const names = this.#state.fields.map(({ name }) => name);
    if (!names.includes(field)) {
      const message = `The route_field "${field}" is not in "state_fields". Add it there, as a "str".`;
      (own?.route_field === field ? nodePlace.at("route_field") : this.#place.at("type")).error(
        "unknown-name",
        message,
      );
    }
    return { type: "supervisor_route", start, field, routesTo: routesTo.filter((name) => name !== END), end };
  }

  #fanOut(start: string, end: string): Edge {
    const { target, field = "", key = "item" } = this.#shape;
    this.#required("target", "Name the node to run for each item.");
    this.#required("field", "Name the state field that holds the list.");
    const { fields } = this.#state;
    const declared = fields.find(({ name }) => name === field);
    const place = this.#place.at("field");
    if (field && !declared) {
      const hint = didYouMean(
        field,
        fields.map(({ name }) => name),
      );
      place.warning(
        "unknown-name",
        `"${field}" is not in "state_fields", so "${start}" must return it each time.${hint}`,
      );
    } else if (declared && (kindOf(declared.schema) ?? "array") !== "array")
      place.warning("type-mismatch", `"${field}" is a ${declared.pythonType}, and a fan_out needs a list.`);
    const worker = target === undefined ? END : this.#node(target, this.#place.at("target"));
    return { type: "fan_out", start, target: worker, field, key, end };
  }

  #required(key: keyof EdgeShape, advice: string): void {
    if (this.#shape[key] === undefined)
      this.#place.error("missing-key", `A ${this.#shape.type ?? "standard"} edge needs "${key}". ${advice}`);
  }

  #node(written: string, place: Place, mark?: string): string {
    const name = spelled(written);
    if (name === mark || this.#nodes.has(name)) return name;
    const known = [...this.#nodes.keys(), ...(mark ? [mark] : [])];
    place.error("unknown-node", `There is no node "${written}".${didYouMean(written, known)}`);
    return name;
  }
}
