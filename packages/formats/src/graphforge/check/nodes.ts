import type { Place } from "@graph/spec/internal";
import { type Agent, END, type Node, START, type State } from "../model.ts";
import { modelOf } from "./config.ts";
import { entryAt } from "./models.ts";
import { entriesOf, type FileContext } from "./parts.ts";
import { identifierOf } from "./project.ts";
import type { NodeShape } from "./shape.ts";

export type ReadChild = (reference: string, node: string, place: Place) => Promise<Agent | undefined>;

export function checkName(name: string, place: Place, focus?: { key: boolean }): void {
  if ([START, END, "__start__", "__end__"].includes(name))
    place.error("invalid-name", `"${name}" marks an end of the graph, so no node can have that name.`, focus);
  else if (!/^[^/|:\p{Cc}]+$/u.test(name))
    place.error("invalid-name", "A node's name is one line of text, without /, | or a colon.", focus);
}

export async function checkNodes(reading: FileContext, state: State, readChild: ReadChild): Promise<Node[]> {
  const nodes: Node[] = [];
  for (const [name, shape, place] of entriesOf(reading, "nodes")) {
    checkName(name, place, { key: true });
    const {
      description,
      interrupt_before: interruptBefore = false,
      interrupt_after: interruptAfter = false,
    } = shape;
    const base = { name, description, interruptBefore, interruptAfter };
    if (shape.graphRef === undefined) {
      nodes.push({ ...base, ...(await ownKeys(name, shape, place, reading)) });
      continue;
    }
    const agent = await readChild(shape.graphRef, name, place.at("graphRef"));
    // In place of a child that has an error, so that the edges to it are not errors too.
    if (!agent) nodes.push({ ...base, kind: "tools" });
    else
      nodes.push({ ...base, kind: "child", agent, commonFields: compare(state, agent.state, name, place) });
  }
  return nodes;
}

async function ownKeys(name: string, shape: NodeShape, place: Place, reading: FileContext) {
  const { sources, value } = reading;
  const stem = identifierOf(name);
  const {
    module = `graphs.nodes.${stem}`,
    function: exported = stem,
    chains = [],
    async_fn: isAsync = false,
  } = shape;
  if (shape.type !== "supervisor") {
    const code = await sources.require(module, exported, place.at("module"));
    return { kind: "function", code, isAsync, chains } as const;
  }
  return {
    kind: "supervisor",
    code: await sources.find(module, exported),
    isAsync,
    chains,
    model: modelOf(shape, entryAt(value, "nodes", name), place, reading),
    routeField: shape.route_field ?? "next",
    routesTo: shape.routes_to ?? [],
    prompt: await sources.prompt(shape.system_prompt, place.at("system_prompt")),
  } as const;
}

/** Gives the fields that both have, and warns of the others. */
function compare(parent: State, child: State, name: string, place: Place): string[] {
  const outer = new Map(parent.fields.map((field) => [field.name, field]));
  const warn = (message: string): void =>
    place
      .at("graphRef")
      .warning("state-mismatch", `State schema mismatch for the sub-agent "${name}". ${message}`);
  const missing = child.fields.filter((field) => !outer.has(field.name)).map((field) => field.name);
  if (missing.length > 0)
    warn(
      `Missing on the parent's state: ${missing.join(", ")}. They stay inside it, unless you add them to "state_fields".`,
    );

  const common = child.fields.filter((field) => outer.has(field.name));
  for (const { name: field, reducer } of common) {
    const isCombined = outer.get(field)?.reducer !== "replace";
    if (reducer !== "replace" && !isCombined)
      warn(
        `Only the sub-agent has a reducer for "${field}", so the parent keeps just its last write. Give both one.`,
      );
  }
  return common.map((field) => field.name);
}
