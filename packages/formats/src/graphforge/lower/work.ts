import type { JsonObject } from "@graph/spec";
import { setOwn } from "@graph/spec/json";
import type { BuiltIn, CodeNode, CodeRef } from "@graph/spec/plan";
import type { Agent, Chain, Node, SupervisorNode } from "../model.ts";
import { stateFacts } from "./state.ts";
import type { ChainStep, HANDLERS, NodeStep, Step, Supervision, ToolsStep } from "./steps.ts";
import type { Exits } from "./wiring.ts";

export const MAX_TOKENS = 4096;

/** What a plan's node does, apart from its place in the graph. */
export type Work = Pick<CodeNode, "type" | "builtIn" | "with" | "writes" | "calls">;
type Decisions = Pick<Exits, "branches" | "routers">;

export const NO_DECISIONS: Decisions = { branches: [], routers: {} };

function work(
  handler: (typeof HANDLERS)[number],
  step: Step,
  code: Record<string, CodeRef>,
  actsAs?: BuiltIn["actsAs"],
): Work {
  const builtIn = { handler, config: step as unknown as JsonObject, code, actsAs };
  return { type: "code", builtIn, with: {}, writes: handler === "route" ? [] : step.fields };
}

export function routeWork({ state }: Agent, { branches, routers }: Decisions): Work {
  return work("route", { ...stateFacts(state), branches }, routers, "gate");
}

export function nodeWork(
  agent: Agent,
  node: Exclude<Node, { kind: "child" }>,
  { branches, routers }: Decisions,
  key?: string,
): Work {
  const step = { ...stateFacts(agent.state), branches };
  const code = { ...routers };
  const tools = Object.fromEntries(
    agent.tools.map(({ name, code, serverUrl }) => [
      name,
      serverUrl && code.name !== name ? code.name : null,
    ]),
  );
  if (node.kind === "tools") {
    const config: ToolsStep = { ...step, tools };
    return work("tools", config, code, "tool");
  }

  const chains = agent.chains.filter(({ name }) => node.kind !== "review" && node.chains.includes(name));
  const hasFunction = node.kind === "function" || node.code.exists;
  if (hasFunction) code.node = node.code.ref;
  const chainStep = ({ name, model, prompt, tools, code: own }: Chain): [string, ChainStep] => {
    if (own.exists) setOwn(code, `chain ${name}`, own.ref);
    return [name, { model, prompt, tools, code: own.exists ? `chain ${name}` : undefined }];
  };
  const config: NodeStep = {
    ...step,
    name: node.name,
    hasFunction,
    chains: Object.fromEntries(chains.map(chainStep)),
    tools,
    hasRetriever: agent.retriever !== undefined,
    supervision: node.kind === "supervisor" ? supervisionOf(node, agent) : undefined,
    key,
  };
  const model = config.supervision?.model ?? chains[0]?.model;
  if (!model) return work("node", config, code, node.kind === "review" ? "human" : undefined);
  return {
    ...work("node", config, code, node.kind === "supervisor" ? "gate" : "agent"),
    calls: {
      model: `${model.provider}/${model.name}`,
      repairs: 1,
      maxTokens: model.maxTokens ?? MAX_TOKENS,
      ...(model.maxTokens === undefined && { isMaxTokensDefault: true }),
      tools: [...new Set(chains.flatMap(({ tools }) => tools))],
      maxTurns: 1,
    },
  };
}

function supervisionOf(
  { model, routeField, routesTo, prompt }: SupervisorNode,
  { nodes }: Agent,
): Supervision {
  const routes = routesTo.map((name) => ({
    name,
    description: nodes.find((node) => node.name === name)?.description,
  }));
  return { model, field: routeField, routes, prompt };
}
