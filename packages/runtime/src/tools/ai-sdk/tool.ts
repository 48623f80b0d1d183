import type { Value } from "../../extensions/handler.ts";
import type { AiSdkTool, Tool } from "../../extensions/tool.ts";
import { ADAPTED, type Adapted, isStandard } from "../bind.ts";
import type { CallContext } from "../call-context.ts";
import { refuseUnusable } from "../stray-keys.ts";
import { modelMessages } from "./messages.ts";
import { type ModelOutput, showOutput } from "./output.ts";
import { inputOf } from "./schema.ts";

/** What is read of a tool of the AI SDK 6 or 7. */
interface Members extends AiSdkTool {
  description?: string | ((options: { context: object }) => string);
  execute(input: unknown, options: object): Value;
  needsApproval?: boolean | ((input: unknown, options: object) => unknown);
  onInputStart?(options: object): unknown;
  onInputAvailable?(options: object): unknown;
  toModelOutput?(call: {
    toolCallId: string;
    input: unknown;
    output: unknown;
  }): ModelOutput | PromiseLike<ModelOutput>;
}

function optionsOf(context: CallContext): { toolCallId: string } & Record<string, unknown> {
  let messages: object[] | undefined;
  return {
    toolCallId: context.asked?.id ?? context.key,
    abortSignal: context.signal,
    get messages() {
      messages ??= modelMessages(context.asked?.messages() ?? []);
      return messages;
    },
    // Its name in version 7, and in version 6.
    context,
    experimental_context: context,
  };
}

/** A tool that yields gives its result last. */
async function finalOf(returned: Value, { signal, progress }: CallContext): Promise<unknown> {
  if (typeof returned?.[Symbol.asyncIterator] !== "function") return returned;
  let last: unknown;
  let count = 0;
  for await (last of returned) {
    signal.throwIfAborted();
    progress({ progress: ++count, ...(typeof last === "string" && { message: last }) });
  }
  return last;
}

export async function adapt(name: string, given: AiSdkTool): Promise<Tool & { [ADAPTED]: Adapted }> {
  refuseUnusable(name, given);
  const tool = given as Members;
  const { description = "", needsApproval } = tool;
  const input = await inputOf(name, tool.inputSchema);
  const asksFirst: Adapted["asksFirst"] = async (args, context) =>
    typeof needsApproval !== "function" || Boolean(await needsApproval.call(tool, args, optionsOf(context)));
  return {
    name,
    description: typeof description === "function" ? description({ context: {} }) : description,
    input,
    [ADAPTED]: { schema: isStandard(input) ? input : undefined, ...(needsApproval && { asksFirst }) },
    async run(args, context: CallContext) {
      const options = optionsOf(context);
      await tool.onInputStart?.(options);
      await tool.onInputAvailable?.({ ...options, input: args });
      const output = await finalOf(tool.execute(args, options), context);
      if (context.asked && tool.toModelOutput)
        showOutput(
          await tool.toModelOutput({ toolCallId: options.toolCallId, input: args, output }),
          context,
        );
      return output;
    },
  };
}
