import type { Agent, Edge, Field, Node, UserCode } from "@graph/formats/spec/graphforge";
import type { Part } from "../manifest.ts";
import { childScope, type GraphScope, type Inventory, type Need, NO_ANSWER } from "./inventory.ts";
import { quote } from "./text.ts";
import { type Member, objectType, oneLine, typeText, unionOf } from "./type-text.ts";

/** The names of one file's types. */
interface GraphTypes {
  inventory: Inventory;
  agent: Agent;
  scope: GraphScope;
  /** The name of the state's type, as its functions see the state. */
  state: string;
  names: string;
  /**
   * The edges that hand a node an item, or read more than the state. Most graphs have few, so searching these for
   * each node is cheap.
   */
  specialEdges: Edge[];
}

type NeedWithoutPlace = Omit<Need, "folder" | "ref">;

function need({ inventory, scope }: GraphTypes, { ref }: UserCode, wanted: NeedWithoutPlace): void {
  inventory.needs.push({ ...wanted, folder: scope.folder, ref });
}

const typeOfField = ({ reducer, schema }: Field, inventory: Inventory): string =>
  reducer === "messages" ? `${inventory.use("Message")}[]` : typeText(schema, "read");

/** Fills the inventory from a GraphForge file. */
export function addAgent(inventory: Inventory, agent: Agent, scope: GraphScope): void {
  const declare = (role: string, type: string): string => inventory.declare(scope.title, role, type);
  // A field that is replaced is absent until its first write. Pydantic shows functions a default in its place.
  const fields = agent.state.fields.map((field) => ({
    name: field.name,
    type: unionOf([
      typeOfField(field, inventory),
      ...(typeof field.reducer === "object" && field.default === undefined ? ["null"] : []),
    ]),
    isOptional: field.reducer === "replace",
  }));
  const stored = declare("State", objectType(fields));
  const update = declare("StateUpdate", `${inventory.use("Update")}<${stored}>`);
  if (scope.path === "") {
    declare("Input", update);
    declare("Output", stored);
    declare("Results", "Record<string, unknown>");
  }
  const graphTypes: GraphTypes = {
    inventory,
    agent,
    scope,
    state: agent.state.type === "pydantic" ? declare("FullState", `Required<${stored}>`) : stored,
    names: declare("NodeName", unionOf(agent.nodes.map(({ name }) => quote(name)))),
    specialEdges: agent.edges.filter(({ type }) => type !== "standard" && type !== "conditional"),
  };

  for (const field of agent.state.fields) addField(field, graphTypes);
  const parts = new Map(agent.nodes.map((node) => [node.name, addNode(node, graphTypes)]));
  const usersOf = (uses: (node: Node) => boolean): Part[] =>
    agent.nodes.filter(uses).map(({ name }) => parts.get(name) as Part);
  for (const edge of agent.edges)
    if (edge.type === "conditional")
      addRouter(
        edge,
        usersOf(({ name }) => name === edge.start),
        graphTypes,
      );
  for (const { name, description, code } of agent.chains.filter(({ code }) => code.exists)) {
    const parameters = {
      input: "unknown",
      chain: inventory.declare(`${scope.title} ${name}`, "Link", inventory.use("Chain")),
    };
    const users = usersOf((node) => "chains" in node && node.chains.includes(name));
    need(graphTypes, code, {
      kind: "chain",
      name,
      description,
      parameters,
      returns: "unknown",
      parts: users,
    });
  }
  for (const { name, description, code } of agent.tools.filter(({ serverUrl }) => serverUrl === undefined)) {
    const title = `${scope.title} ${name} tool`;
    const parameters = {
      args: inventory.declare(title, "Args", "{ query: string }"),
      context: inventory.declare(title, "Context", inventory.use("ToolCallContext")),
    };
    const users = usersOf(({ kind }) => kind === "tools");
    need(graphTypes, code, { kind: "tool", name, description, parameters, returns: "unknown", parts: users });
  }
}

function addField(field: Field, graphTypes: GraphTypes): void {
  const { inventory, scope, agent, state } = graphTypes;
  const { name, reducer } = field;
  const part: Part = {
    name: scope.path + name,
    type: oneLine(typeOfField(field, inventory)),
    reduce: typeof reducer === "string" ? reducer : `${reducer.module}.${reducer.name}`,
    scope: agent.memory && scope.path === "" ? "thread" : "run",
    files: [],
  };
  inventory.state.push(part);
  if (typeof reducer === "string") return;
  const value = inventory.declare(`${scope.title} ${name}`, "Value", `${state}[${quote(name)}]`);
  const parameters = { current: value, written: value };
  need(graphTypes, reducer, {
    kind: "reducer",
    name: reducer.name,
    parameters,
    returns: value,
    parts: [part],
  });
}

function addNode(node: Node, graphTypes: GraphTypes): Part {
  const { inventory, scope, agent, state, names } = graphTypes;
  const { name, description } = node;
  const part = { name: scope.path + name, type: node.kind, files: [], description };
  inventory.nodes.push(part);
  if (node.interruptBefore || node.interruptAfter) inventory.answers.push(...NO_ANSWER);
  if (node.kind === "child") addAgent(inventory, node.agent, childScope(scope, name));
  // A supervisor and a review need no function, though they may have one.
  if (node.kind === "child" || node.kind === "tools" || (node.kind !== "function" && !node.code.exists))
    return part;

  const title = `${scope.title} ${name}`;
  const chains = unionOf((node.kind === "review" ? [] : node.chains).map(quote));
  const tools = unionOf(agent.tools.map((tool) => quote(tool.name)));
  const parameters = {
    state: inventory.declare(title, "Args", `Readonly<${argumentOf(name, graphTypes)}>`),
    context: inventory.declare(title, "Context", `${inventory.use("NodeContext")}<${chains}, ${tools}>`),
  };
  const extra = extraKeys(name, graphTypes);
  const written = extra.length > 0 ? `${state} & ${objectType(extra)}` : state;
  const result = `Update<${written}> | ${inventory.use("Command")}<${written}, ${names}> | undefined`;
  const returns = inventory.declare(title, "Result", result);
  need(graphTypes, node.code, { kind: "node", name, description, parameters, returns, parts: [part] });
  return part;
}

/** The worker of a fan_out gets one item in place of the state. */
function argumentOf(name: string, { agent, state, specialEdges }: GraphTypes): string {
  const items = specialEdges.flatMap((edge) => {
    if (edge.type !== "fan_out" || edge.target !== name) return [];
    const list = agent.state.fields.find((field) => field.name === edge.field);
    return objectType([{ name: edge.key, type: typeText(list?.schema.items ?? {}, "read") }]);
  });
  const leadsHere = (edge: Edge): boolean =>
    edge.type === "conditional"
      ? (edge.mappings?.some(({ to }) => to === name) ?? false)
      : edge.end === name || (edge.type === "supervisor_route" && edge.routesTo.includes(name));
  return unionOf(items.length === 0 || agent.edges.some(leadsHere) ? [state, ...items] : items);
}

/** What the node's edges read from its update, and the state lacks. */
function extraKeys(name: string, { agent, inventory, specialEdges }: GraphTypes): Member[] {
  const isNew = (key: string): boolean => !agent.state.fields.some((field) => field.name === key);
  const keys = new Map<string, string>();
  for (const edge of specialEdges.filter(({ start }) => start === name)) {
    if (edge.type === "tool_loop" && isNew("tool_calls"))
      keys.set("tool_calls", `${inventory.use("ToolCall")}[]`);
    if (edge.type === "fan_out" && isNew(edge.field)) keys.set(edge.field, "unknown[]");
    if (edge.type === "supervisor_route" && isNew(edge.field)) keys.set(edge.field, "string");
  }
  return Array.from(keys, ([key, type]) => ({ name: key, type }));
}

function addRouter(
  { router, mappings }: Edge & { type: "conditional" },
  parts: Part[],
  graphTypes: GraphTypes,
): void {
  const { inventory, scope, state, names } = graphTypes;
  const title = `${scope.title} ${router.name}`;
  // A key that YAML read as a boolean or a number may be given as one.
  const keys = mappings?.flatMap(({ value }) =>
    /^(true|false|0|-?[1-9]\d{0,14})$/i.test(value) ? [value.toLowerCase(), quote(value)] : quote(value),
  );
  const choice = inventory.declare(title, "Choice", unionOf(keys ?? [names, '"END"']));
  const parameters = { state: inventory.declare(title, "Args", `Readonly<${state}>`) };
  const returns = inventory.declare(title, "Result", `${choice} | readonly ${choice}[]`);
  need(graphTypes, router, { kind: "router", name: router.name, parameters, returns, parts });
}
