import { GraphError } from "@graph/spec/errors";
import type { Caller } from "../http/caller.ts";
import { JsonResponse, type Route, route } from "../http/route.ts";
import {
  count,
  either,
  flag,
  type Infer,
  listOf,
  mapOf,
  objectOf,
  oneOf,
  open,
  orNull,
  text,
} from "../http/schema.ts";
import { EventStream } from "../http/sse.ts";
import { streamedCompletion, wholeCompletion } from "./completion.ts";
import type { ChatMessage, ModelSource } from "./source.ts";

const MESSAGE = open(
  {
    role: oneOf("system", "developer", "user", "assistant", "tool"),
    content: orNull(either(text, listOf(open({ type: text, text }, "type")))),
  },
  "role",
);

/** Clients send sampling settings whether or not they apply, so other keys are ignored. */
const COMPLETION = open(
  {
    model: text,
    messages: { ...listOf(MESSAGE), minItems: 1 },
    stream: flag,
    stream_options: open({ include_usage: flag }),
    n: oneOf(1),
    // No reply calls a tool of the client's, so one that must is refused.
    tool_choice: oneOf("auto", "none", null),
    user: text,
    metadata: mapOf(text),
  },
  "model",
  "messages",
);

const MODEL = open({ id: text, object: text, created: count, owned_by: text }, "id", "object");

function messageOf({ role, content }: Infer<typeof MESSAGE>): ChatMessage {
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
  return {
    role: role === "developer" ? "system" : role,
    content: parts.flatMap((part) => (part.type === "text" ? (part.text ?? []) : [])).join("\n"),
    attachments: parts.filter(({ type }) => type !== "text"),
  };
}

const noModel = (id: string): GraphError =>
  new GraphError("model_not_found", `There is no model "${id}". GET /v1/models lists them.`);

export function openaiRoutes(sourceFor: (caller: Caller) => ModelSource): Route[] {
  const models = async (caller: Caller): Promise<Infer<typeof MODEL>[]> =>
    (await sourceFor(caller).list()).map(({ id, createdAt = 0, owner = "graph" }) => ({
      id,
      object: "model",
      created: Math.floor(createdAt / 1000),
      owned_by: owner,
    }));
  return [
    route({
      method: "get",
      path: "/v1/models",
      summary: "List the models, as OpenAI does",
      tenants: "shared",
      gives: { json: open({ object: text, data: listOf(MODEL) }, "data") },
      handle: async ({ caller }) => ({ object: "list", data: await models(caller) }),
    }),
    route({
      method: "get",
      path: "/v1/models/{path}",
      summary: "Get one model",
      tenants: "shared",
      gives: { json: MODEL },
      async handle({ param, caller }) {
        const model = (await models(caller)).find(({ id }) => id === param);
        if (!model) throw noModel(param);
        return model;
      },
    }),
    route({
      method: "post",
      path: "/v1/chat/completions",
      summary: "Answer a conversation, as OpenAI does",
      tenants: "own-namespace",
      body: COMPLETION,
      ignoresOtherKeys: true,
      gives: {
        json: open({ id: text, choices: listOf(objectOf()), usage: objectOf() }, "id", "choices"),
        events: "With `stream`: chat completion chunks, and then [DONE].",
      },
      async handle({ body, request, caller }) {
        const { model, stream = false, user, metadata = {} } = body;
        const hungUp = new AbortController();
        request.signal.addEventListener("abort", () => hungUp.abort());
        const messages = body.messages.map(messageOf);
        const namespace = caller.tenant && caller.namespace(metadata.namespace);
        const asked = { model, messages, stream, user, metadata, ...(namespace && { namespace }) };
        const reply = await sourceFor(caller).reply({ ...asked, signal: hungUp.signal });
        if (!reply) throw noModel(model);
        const headers = { "X-Run-Id": encodeURIComponent(reply.id) };
        if (!stream) return new JsonResponse(await wholeCompletion(reply, model), { headers });
        return new EventStream((gone) => {
          gone.addEventListener("abort", () => hungUp.abort());
          return streamedCompletion(reply, model, body.stream_options?.include_usage ?? false, caller);
        }, headers);
      },
    }),
  ];
}
