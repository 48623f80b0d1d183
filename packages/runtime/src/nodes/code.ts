import { didYouMean, GraphError } from "@graph/spec/errors";
import { getOwn, type Json, toJson } from "@graph/spec/json";
import { type CodeNode, compileValue } from "@graph/spec/plan";
import type { Handler } from "../extensions/handler.ts";
import type { Job, Work } from "../jobs/job.ts";
import { mutableCopy } from "../mutable-copy.ts";
import type { Program } from "../program.ts";
import { prepareBuiltIn } from "./built-in.ts";
import { resultCheck } from "./check-result.ts";
import { CodeContext, prepareCalls } from "./code-context.ts";
import type { NodeType } from "./node-type.ts";

export function findHandler(
  handlers: Readonly<Record<string, Handler>>,
  node: CodeNode,
  { imported }: Program,
): Handler {
  const { id } = node;
  const handler = getOwn(handlers, id) ?? imported.handler(node);
  if (typeof handler === "function") return handler;
  const advice = `Give the node "run: ./file.ts#name", or pass the runtime handlers: { ${JSON.stringify(id)}: … }.`;
  throw new GraphError(
    "missing-handler",
    `The code node "${id}" has no handler. ${advice}${didYouMean(id, Object.keys(handlers))}`,
  );
}

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | null)?.then === "function";

export const code: NodeType<CodeNode> = {
  prepare,
  behaviour: ({ builtIn }) => ({ runs: "code", mocks: builtIn ? "replies" : "result", hasEffects: !builtIn }),
};

function prepare(node: CodeNode): Work {
  if (node.builtIn) return prepareBuiltIn(node, node.builtIn);
  const render = Object.keys(node.with).length > 0 ? compileValue(node.with) : undefined;
  const check = resultCheck(node);
  const calls = prepareCalls(node);

  function call(handler: Handler, job: Job): Json | Promise<Json> {
    const accept = (returned: unknown): Json => check(toJson(returned, "The handler's result"));
    const args = render?.(job.visit);
    const returned = handler(
      args === undefined ? {} : mutableCopy(args),
      new CodeContext(job, node, calls, args),
    );
    return isThenable(returned) ? Promise.resolve(returned).then(accept) : accept(returned);
  }

  return (job) => {
    const handler = node.run
      ? job.services.load(node.run)
      : findHandler(job.services.extensions.handlers, node, job.services.program);
    if (!(handler instanceof Promise)) return call(handler as Handler, job);
    return handler.then((loaded: Handler) => (job.isLive ? call(loaded, job) : null));
  };
}
