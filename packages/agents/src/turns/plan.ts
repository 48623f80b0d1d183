import { basename } from "node:path";
import type { FormatContext, Plan, RuntimeOptions } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { JsonObject, JsonSchema } from "@graph/spec/json";
import {
  compileLoadedPattern,
  compileSchema,
  loadPatterns,
  PLAN_VERSION,
  type ToolEntry,
} from "@graph/spec/plan";
import type { Agent } from "../config/agent.ts";
import type { Marked } from "../context/fit.ts";
import { attachmentOf, leftOut } from "../context/media.ts";

/** What an answer must be. */
export interface Constraint {
  schema?: JsonSchema;
  regex?: string;
  grammar?: string;
}

export interface TurnInput {
  scope?: string;
  system?: string;
  messages: Marked[];
}

const UNSET_ANSWER_TOKENS = 4096;

/** Media are read only now, so that a journal holds their paths and not their bytes on every turn. */
async function withMedia({ media = [], ...message }: Marked): Promise<Marked> {
  if (media.length === 0 || message.role !== "user") return message;
  const loaded = await Promise.all(media.map(attachmentOf));
  const notes = media
    .filter((_, at) => !loaded[at])
    .map((each) => leftOut(each.startsWith("data:") ? undefined : basename(each)));
  const content = [message.content, ...notes].filter(Boolean).join("\n");
  return { ...message, content, attachments: loaded.filter((each) => each !== undefined) };
}

function misfit(what: string, problem: string): GraphError {
  return new GraphError(
    "invalid-output",
    `The answer does not fit the ${what} in the system folder. ${problem}`,
  );
}

async function turn({ schema, regex }: Constraint, context: FormatContext): Promise<string> {
  const { system, messages } = context.input as TurnInput;
  const history = await Promise.all(messages.map(withMedia));
  const last = history.at(-1);
  const isPlain = last?.role === "user" && last.content !== "" && !last.attachments && !last.isExempt;
  const prompt = isPlain ? (history.pop() as Marked).content : "";
  const checks = schema?.type === "object";
  const exchange = context.converse({
    prompt,
    system,
    history,
    output: schema,
    checks,
    isFittedElsewhere: true,
  });
  // While a step is open the run does not pause. So the leader, which alone has the agent's tools, keeps it through an approval.
  await context.step("hold", () => exchange.then(() => {}));
  const { text, value } = await exchange;
  if (checks) return JSON.stringify(value, null, 2);
  await loadPatterns();
  if (schema) {
    const problems = await Promise.resolve()
      .then(() => compileSchema(schema)(JSON.parse(text)).problems)
      .catch(() => ["It is not JSON."]);
    if (problems.length > 0) throw misfit("schema", problems.join(" "));
  }
  if (regex !== undefined && !compileLoadedPattern(`^(?:${regex})$`)(text.trim()))
    throw misfit("pattern", "The server may not apply patterns.");
  return text;
}

/** Whether a plan of `turnPlan` checks its answer, and may reject it. */
export const isConstrained = ({ nodes: [node] }: Plan): boolean =>
  Object.keys(Object(node).builtIn?.config ?? {}).length > 0;

/** What a runtime needs to run the plans of `turnPlan`. */
export const builtIns: RuntimeOptions["builtIns"] = { turn };

/** A turn is a graph of one node, so that the engine journals it, asks for approvals, and resumes it after a crash. */
export function turnPlan(
  { name, model = "provider", sampling = {}, enable_thinking: thinking, max_tool_rounds, provider }: Agent,
  tools: Record<string, ToolEntry>,
  constraint: Constraint = {},
): Plan {
  const { temperature, max_len = null, ...rest } = sampling;
  const { schema: _, ...decoding } = constraint;
  const alias = model.replaceAll(/\$\{|\{\{/g, "_");
  // An approval names the node.
  const id = /^[a-z][\w-]*$/i.test(name) ? name : "agent";
  return {
    version: PLAN_VERSION,
    name,
    dir: ".",
    input: { type: "object" },
    state: [],
    // Tools run one after another.
    limits: { maxParallel: 1 },
    models: {
      [alias]: {
        provider: "agent",
        model: "own",
        ...provider?.prices,
        options: { ...rest, ...decoding, max_len } as JsonObject,
      },
    },
    tools,
    start: [id],
    loops: [],
    nodes: [
      {
        id,
        type: "code",
        next: [],
        with: {},
        writes: [],
        builtIn: { handler: "turn", config: constraint as JsonObject, actsAs: "agent" },
        calls: {
          model: alias,
          tools: Object.keys(tools),
          maxTurns: max_tool_rounds + 1,
          maxTokens: max_len ?? UNSET_ANSWER_TOKENS,
          repairs: 1,
          ...(temperature !== undefined && { temperature }),
          ...(thinking !== undefined && { thinking }),
        },
      },
    ],
  };
}
