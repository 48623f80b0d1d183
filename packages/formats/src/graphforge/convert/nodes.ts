import { fieldOf, type Keys, literal } from "../../converting/syntax.ts";
import { MAX_TOKENS } from "../lower/work.ts";
import type { Agent, Chain, FunctionNode, Model, Node, SupervisorNode } from "../model.ts";
import { fillPrompt } from "../prompt.ts";
import { type Around, decisionAfter } from "./around.ts";

/** Version 1 needs a bound on every loop. */
export const MAX_PASSES = 25;
/** The state field that says which of the others were written as null. */
export const NULLS = "_null";

const MOST_CALLS = 1000;
/** All that the function of a tool loop may do for an agent to stand in for it: return one chain's reply to the conversation. */
const ONLY_REPLIES =
  /\(?\{\s*(\w+):\s*\[?\s*await\s+(?:\w+\.)?chains\.\w+\.reply\(\s*(?:\w+\.)?\1\s*\)\s*\]?,?\s*\}\)?/;
const ONLY_A_FUNCTION =
  /^export\s(?:(?!=>|\b(?:return|export)\b|;).)*?(?:=>\s*REPLY|\{\s*return REPLY;?\s*\});?$/s;

const modelKeys = ({ provider, name, temperature, maxTokens = MAX_TOKENS }: Model): Keys => ({
  model: `${provider}/${name}`,
  temperature,
  max_tokens: maxTokens,
});

/** A code node can have these settings only from `defaults`, which children inherit. Undefined if the models differ in them. */
export function sharedSettings(root: Agent): Keys | undefined {
  const modelsOf = ({ chains, nodes }: Agent): Model[] => [
    ...chains.map(({ model }) => model),
    ...nodes.flatMap((node) =>
      node.kind === "child" ? modelsOf(node.agent) : isGate(node) ? node.model : [],
    ),
  ];
  const all = modelsOf(root).map((model): Keys => ({ ...modelKeys(model), model: undefined }));
  return new Set(all.map((keys) => JSON.stringify(keys))).size === 1 ? all[0] : undefined;
}

const historyOf = ({ state }: Agent): string | undefined => {
  const conversations = state.fields.filter(({ reducer }) => reducer === "messages").map(({ name }) => name);
  return conversations.includes("messages") ? "messages" : conversations[0];
};

const chainsOf = (node: Node, { chains }: Agent): Chain[] =>
  chains.filter(({ name }) => "chains" in node && node.chains.includes(name));

export const isGate = (node: Node): node is SupervisorNode & { code: { exists: false } } =>
  node.kind === "supervisor" && !node.code.exists;

export const hasToolLoop = ({ name }: Node, { edges }: Agent): boolean =>
  edges.some(({ type, start }) => type === "tool_loop" && start === name);

/** The tools that the agent of a tool loop is offered. */
export function loopTools(node: Node, agent: Agent): string[] {
  return chainsOf(node, agent)[0]?.tools ?? agent.tools.map(({ name }) => name);
}

/** A node's work. As a worker it has its item under `key`. With `isBeside`, its round writes its update later. */
export function workOf(node: Node, around: Around, key?: string, isBeside = false): Keys {
  const { agent, handlers, children, sources, list, refuse } = around;
  const item = key === undefined ? undefined : { [key]: "{{ item }}" };
  if (node.kind === "child") {
    const share = [...node.commonFields.filter((name) => name !== key), NULLS];
    return { type: "graph", file: children.get(node), with: item ?? {}, share };
  }
  if (isGate(node)) return gate(node, around);
  if (node.kind === "tools" || (node.kind === "review" && !node.code.exists))
    return { type: "transform", value: {} };
  if (node.kind === "function" && hasToolLoop(node, agent)) return toolLoop(node, around);

  const source = sources.get(node) ?? "";
  if (/\bgoto\b/.test(source)) list(node.name, 'It fails if it returns a "goto". Wire that with "next".');
  if (node.kind === "supervisor" && /\bdecide\b/.test(source))
    refuse(
      node.name,
      "has a module that calls decide(), which version 1 lacks. Remove the module, or have it ask a chain.",
    );
  const chains = chainsOf(node, agent);
  const [chain] = chains;
  if (chain && (historyOf(agent) || /\bmessages\b|\(\s*\[/.test(source)))
    list(node.name, "A chain that is given a conversation now sends it as one text.");
  if (chain && !around.hasDefaults) list(node.name, "Its chains lose their temperature and max_tokens.");
  if (chains.some(({ tools }) => tools.length > 0)) list(node.name, "Its chains are offered no tools.");
  if (new Set(chains.map(({ model }) => JSON.stringify(model))).size > 1)
    list(node.name, `All its chains use the model of "${chain?.name}".`);
  return {
    type: "code",
    run: handlers.node(node.name, node.code, chains),
    with: item ? { item } : isBeside ? { state: "{{ previous }}" } : undefined,
    writes: item || isBeside ? undefined : writesOf(agent),
    ...(chain && { model: modelKeys(chain.model).model, max_turns: MOST_CALLS }),
  };
}

export const writesOf = ({ state }: Agent): string[] => [...state.fields.map(({ name }) => name), NULLS];

function toolLoop(node: FunctionNode, around: Around): Keys {
  const { agent, sources, list, refuse } = around;
  const { name } = node;
  const [chain, another] = chainsOf(node, agent);
  const [history, source, tools] = [historyOf(agent), sources.get(node), loopTools(node, agent)];
  const advice =
    'Take the tool_loop out, convert the file, and make the node an "agent" with "tools" by hand.';
  if (source !== undefined) {
    const code = source.replace(/\/\*.*?\*\/|^\s*\/\/.*?$|^import type .*?$/gms, "").trim();
    if (
      !chain ||
      another ||
      ONLY_REPLIES.exec(code)?.[1] !== history ||
      !ONLY_A_FUNCTION.test(code.replace(ONLY_REPLIES, "REPLY"))
    )
      refuse(
        name,
        `does more than return its chain's reply, and the agent that it would become calls tools without it. ${advice}`,
      );
    if (agent.tools.some((tool) => tool.serverUrl !== undefined && tools.includes(tool.name)))
      refuse(
        name,
        `would go on calling tools after one of an MCP server has failed, where this file stops. ${advice}`,
      );
    fillPrompt(chain?.prompt ?? "", (variable) => {
      if (!agent.state.fields.some((field) => field.name === variable))
        refuse(
          name,
          `fails on {${variable}} in its chain's prompt, where an agent would call tools. Make that a state field, or remove it.`,
        );
      return "";
    });
    const decider = decisionAfter(name, around);
    if (decider !== undefined)
      refuse(
        name,
        `would leave its tool calls out of the conversation, so the edge from "${decider}" could lead elsewhere. ${advice}`,
      );
  }
  list(
    name,
    `It is an agent that calls the tools itself, for ${MAX_PASSES} turns at most. Its function no longer runs, and only its last answer joins the conversation.`,
  );
  return {
    type: "agent",
    ...modelKeys(chain?.model ?? agent.config.chat),
    system: chain && template(chain.prompt, agent, true),
    ...(history ? { history } : { prompt: "{{ state }}" }),
    tools,
    max_turns: MAX_PASSES,
  };
}

function gate({ name, model, prompt, routeField }: SupervisorNode, { agent, list }: Around): Keys {
  list(
    name,
    "It is a gate, whose question is worded anew, and which fails at the first answer that names no agent.",
  );
  const history = historyOf(agent);
  const isDeclared = agent.state.fields.some((field) => field.name === routeField);
  return {
    type: "gate",
    ...modelKeys(model),
    system: prompt === undefined ? undefined : template(prompt, agent),
    history,
    prompt: `Who should act next?${history ? "" : "\n{{ state }}"}`,
    // A second try could name an agent where the original has taken the first answer as its end.
    repairs: 0,
    set: isDeclared ? { [routeField]: "{{ result.choice }}" } : undefined,
  };
}

/** A chain fails on a variable that the state lacks. With `isStrict` so does the template, since null has no trim(). */
function template(prompt: string, { state }: Agent, isStrict = false): string {
  const reducers = new Map(state.fields.map(({ name, reducer }) => [name, reducer]));
  const parts = fillPrompt(prompt, (name) => (reducers.has(name) ? `\0${name}\0` : `{${name}}`)).split("\0");
  const placeholder = (name: string): string => {
    const value = fieldOf("state", name);
    const mayLack = isStrict && state.type !== "pydantic" && reducers.get(name) === "replace";
    return `{{ ${mayLack ? `${value} != null ? ${value} : ${value}.trim()` : value} }}`;
  };
  return parts.map((part, at) => (at % 2 === 0 ? literal(part) : placeholder(part))).join("");
}
