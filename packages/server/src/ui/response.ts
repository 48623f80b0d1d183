import type { GraphSource, Host, RunOptions, Runtime } from "@graph/runtime";
import { checkName } from "@graph/runtime/internal";
import { checkOptions, GraphError } from "@graph/spec/errors";
import { Hono } from "hono";
import { OPERATOR } from "../http/caller.ts";
import { failureOf, HttpError } from "../http/errors.ts";
import { handlerOf } from "../http/handler.ts";
import { Chat, type Page } from "./chat.ts";
import { forEndUser } from "./failures.ts";
import type { UiMessage } from "./protocol.ts";
import { uiRoutes } from "./routes.ts";
import type { ChatSettings, Setting } from "./setting.ts";

/** `vars`, `model` and `limits` are for each run that it starts. */
export interface ChatOptions extends ChatSettings, Pick<RunOptions, "vars" | "model" | "limits"> {
  /** Default 20 MiB, since `useChat` sends all of a chat's files with each message. */
  maxBodyBytes?: number;
}

const OPTIONS = [
  "namespace",
  "mayAnswer",
  "stopAfterSeconds",
  "waitUntil",
  "onWarning",
  "vars",
  "model",
  "limits",
  "maxBodyBytes",
] satisfies (keyof ChatOptions)[];

const MAX_BODY_BYTES = 20 * 1024 * 1024;

const hosts = new WeakMap<Runtime, { host: Host; graphs: Set<string> }>();

/** It takes over only the chats of graphs that have been asked for here, since other programs may share the store. */
function hostFor(runtime: Runtime, graph: string, onWarning: Setting["onWarning"]): Host {
  let known = hosts.get(runtime);
  if (!known) {
    const graphs = new Set([graph]);
    const host = runtime.host({
      accepts: (run) => run.thread !== undefined && graphs.has(run.graph),
      keepAlive: false,
      onWarning,
    });
    known = { host, graphs };
    hosts.set(runtime, known);
  }
  known.graphs.add(graph);
  return known.host;
}

function check(call: string, options: ChatOptions, known: readonly string[]): void {
  checkOptions(call, options, known);
  // As `user?.id` gives for somebody who is not signed in. They would share their chats with all such others.
  if ("namespace" in options && options.namespace === undefined)
    throw new GraphError(
      "invalid-call",
      '"namespace" is undefined. Refuse a request from nobody before this call.',
    );
  checkName("namespace", options.namespace);
  const { stopAfterSeconds = 0, maxBodyBytes = 1 } = options;
  if (!(stopAfterSeconds >= 0))
    throw new GraphError("invalid-call", '"stopAfterSeconds" must be a number, 0 or more.');
  if (!(maxBodyBytes > 0)) throw new GraphError("invalid-call", '"maxBodyBytes" must be a number above 0.');
}

const warnerOf = ({ onWarning }: ChatOptions): Setting["onWarning"] =>
  onWarning ?? ((message) => console.warn(message));

async function settingOf(runtime: Runtime, source: GraphSource, options: ChatOptions): Promise<Setting> {
  const { vars, model, limits } = options;
  const onWarning = warnerOf(options);
  runtime.engine.assertOpen();
  const graph = await runtime.engine.programs.load(source);
  const host = hostFor(runtime, graph.plan.name, onWarning);
  const start: Setting["start"] = (input, given) =>
    host.start(graph, input, { ...given, vars, model, limits });
  return { ...options, runtime, host, graph, start, onWarning };
}

/**
 * Answers a request from the AI SDK's `useChat`. Give it `POST`, `GET` and `DELETE` at your route and all below it.
 *
 * @example
 * app.all("/api/chat/*", (c) => chatResponse(runtime, graph, c.req.raw, { namespace: c.var.user.id }));
 */
export async function chatResponse(
  runtime: Runtime,
  graph: GraphSource,
  request: Request,
  options: ChatOptions = {},
): Promise<Response> {
  check("chatResponse()", options, OPTIONS);
  let isExplained = false;
  const routes = uiRoutes(async () => {
    const setting = await settingOf(runtime, graph, options);
    isExplained = true;
    return setting;
  });
  const app = new Hono().all("*", (context) => {
    const row = routes.find(({ method }) => method === request.method.toLowerCase());
    const Allow = "POST, GET, DELETE";
    if (!row) throw new HttpError("wrong-method", `This route takes ${Allow}.`, {}, { Allow });
    // A form on another site can post with the user's cookies, but not with this type.
    if (row.body && !/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? ""))
      throw new GraphError("invalid-request", 'The body must have the type "application/json".');
    const { namespace: _, ...query } = row.query ?? {};
    return handlerOf({ ...row, query, ignoresOtherQuery: true }, options.maxBodyBytes ?? MAX_BODY_BYTES)(
      context,
      OPERATOR,
    );
  });
  app.onError((error) => {
    const { body, ...init } = failureOf(isExplained ? error : forEndUser(error, warnerOf(options)));
    return Response.json(body, init);
  });
  const response = await app.fetch(request);
  response.headers.set("Cache-Control", "no-store, no-transform");
  return response;
}

/** A chat's earlier messages, for the `messages` of `useChat`. `GET …/CHAT/messages` gives the same. */
export async function chatMessages(
  runtime: Runtime,
  graph: GraphSource,
  id: string,
  options: Pick<ChatOptions, "namespace" | "mayAnswer"> & Page = {},
): Promise<UiMessage[]> {
  check("chatMessages()", options, ["namespace", "mayAnswer", "limit", "before"]);
  if (!((options.limit ?? 0) >= 0))
    throw new GraphError("invalid-call", '"limit" must be a number, 0 or more.');
  return new Chat(await settingOf(runtime, graph, options), id).messages(options);
}
