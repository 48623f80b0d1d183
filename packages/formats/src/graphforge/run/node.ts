import type { FormatContext } from "@graph/runtime";
import { describeValue, GraphError } from "@graph/spec/errors";
import { isObject, type JsonObject, mapValues } from "@graph/spec/json";
import { type NodeStep, RETRIEVER } from "../lower/steps.ts";
import { takeBranches } from "./branches.ts";
import { openChain } from "./chains.ts";
import { applyUpdate, withDefaults } from "./state.ts";
import { decide } from "./supervisor.ts";
import { callTool } from "./tools.ts";
import type { NodeContext } from "./types.ts";

/** Runs a node's function or its supervisor, writes the update, and takes its branches. */
export async function node(step: NodeStep, context: FormatContext): Promise<JsonObject | null> {
  const state = step.key === undefined ? withDefaults(step, context.state) : { [step.key]: context.item };
  const returned = (await work(step, state, context)) ?? {};
  const isCommand = isObject(returned) && "goto" in returned && !step.fields.includes("goto");
  const given = isCommand ? (returned.update ?? {}) : returned;
  if (!isObject(given)) {
    throw new GraphError(
      "invalid-output",
      `The update is ${describeValue(given)}. Return an object of state fields, { goto, update }, or nothing.`,
    );
  }
  const goto = isCommand ? [returned.goto ?? []].flat() : [];
  if (goto.length > 0 && step.key !== undefined)
    throw new GraphError(
      "invalid-output",
      'The worker of a fan_out cannot return "goto". Route from the node after it.',
    );

  const update = applyUpdate(step, given, context);
  await takeBranches(step, update, context, goto);
  return Object.keys(update).length > 0 ? update : null;
}

/** A mock's answers are the model's replies where there is code to call a model, and otherwise the update. */
async function work(step: NodeStep, state: JsonObject, context: FormatContext): Promise<unknown> {
  const { supervision, hasFunction, chains } = step;
  const own = nodeContext(step, state, context);
  if (supervision && (!hasFunction || context.isDryRun)) return { [supervision.field]: await own.decide() };

  const callsModel = supervision !== undefined || Object.keys(chains).length > 0;
  const scripted = callsModel ? undefined : await context.scripted();
  if (scripted || !hasFunction || context.isDryRun) return scripted?.value;
  let run: Awaited<ReturnType<FormatContext["code"]>>;
  try {
    run = await context.code("node");
  } catch (error) {
    const standIn = GraphError.is(error) && error.code === "missing-file" && (await context.scripted());
    if (!standIn) throw error;
    return standIn.value;
  }
  return run(state, own);
}

function nodeContext(step: NodeStep, state: JsonObject, context: FormatContext): NodeContext {
  return {
    get signal() {
      return context.signal;
    },
    key: context.key,
    visit: context.visit,
    run: context.run,
    step: context.step,
    chains: mapValues(step.chains, (chain, name) => openChain(name, chain, state, context)),
    tools: mapValues(
      step.tools,
      (remote, name) => (args) =>
        callTool(name, remote, typeof args === "string" ? { query: args } : args, context),
    ),
    async retrieve(query) {
      if (!step.hasRetriever)
        throw new GraphError(
          "invalid-call",
          'There is no "retriever" in the file, nor "vector_store" in configs/config.yaml.',
        );
      return (await context.tool(RETRIEVER, { query }))?.passages ?? [];
    },
    async decide() {
      if (!step.supervision) throw new GraphError("invalid-call", `"${step.name}" is not a supervisor.`);
      return decide(step.supervision, state, step.messageFields[0], context);
    },
  };
}
