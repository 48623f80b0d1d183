import { GraphError } from "@graph/spec/errors";
import { takesMedia } from "../chat/media-fields.ts";
import { type Call, type Route, route } from "../http/route.ts";
import { about, count, listOf, objectOf, text } from "../http/schema.ts";
import { Chat } from "./chat.ts";
import { forEndUser } from "./failures.ts";
import type { UiMessage } from "./protocol.ts";
import { askedIn, BODY } from "./request.ts";
import type { Setting } from "./setting.ts";
import { streamOf } from "./stream.ts";

/** Finds the graph that a request is for. `suffix` is what follows the graph's id in the route's parameter. */
type Open = (call: Call<unknown, { namespace?: string }>, suffix: string) => Promise<Setting>;

const NAMESPACE = { namespace: about(text, "Keeps one user's chats and memory from another's.") };
const EVENTS = "The AI SDK's UI message stream.";

const noContent = (): Response => new Response(null, { status: 204 });

/** The last two segments of the path. They come from the address, since a chat's id may hold a slash. */
function targetOf({ url }: Request, actions: readonly string[]): [chat: string, action: string] {
  const [chat = "", action = ""] = new URL(url).pathname.split("/").slice(-2);
  try {
    if (chat !== "" && actions.includes(action)) return [decodeURIComponent(chat), action];
  } catch {
    // An id that is badly encoded names no chat.
  }
  const endings = actions.map((each) => `/CHAT/${each}`).join(" or ");
  throw new GraphError("not-found", `The address must end in ${endings}, where CHAT is the chat's id.`);
}

async function guarded<T>({ onWarning }: Setting, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw forEndUser(error, onWarning);
  }
}

/** What `useChat` asks of a server. */
export function uiRoutes(open: Open): Route[] {
  const path = "/api/ui/{path}";
  return [
    route({
      method: "post",
      path,
      summary: "Send a chat's message or approval, as useChat does. The path is the graph's id",
      tenants: "own-namespace",
      body: BODY,
      query: NAMESPACE,
      ignoresOtherKeys: true,
      gives: { events: EVENTS },
      async handle(call) {
        const setting = await open(call, "");
        return guarded(setting, async () => {
          const [chat, asked] = [
            new Chat(setting, call.body.id),
            askedIn(call.body, takesMedia(setting.graph.plan)),
          ];
          if (asked.kind !== "answers") return streamOf(setting, await chat.ask(asked), call.request);
          return streamOf(setting, asked.run, call.request, await chat.answer(asked));
        });
      },
    }),
    route({
      method: "get",
      path,
      summary:
        "At ID/CHAT/messages, a chat's messages. At ID/CHAT/stream, the reply in progress, or else 204",
      tenants: "own-namespace",
      query: {
        ...NAMESPACE,
        limit: about(count, "The most turns, which are the latest. Default 100."),
        before: about(text, "Gives the turns before that of this message."),
      },
      gives: { json: listOf(objectOf<UiMessage>()), events: EVENTS, also: 204 },
      async handle(call) {
        const [id, action] = targetOf(call.request, ["stream", "messages"]);
        const setting = await open(call, `/${id}/${action}`);
        return guarded(setting, async () => {
          const chat = new Chat(setting, id);
          if (action === "messages") return chat.messages(call.query);
          const run = await chat.pending();
          return run === undefined ? noContent() : streamOf(setting, run, call.request);
        });
      },
    }),
    route({
      method: "delete",
      path,
      summary: "At ID/CHAT/stream, stop the reply in progress",
      tenants: "own-namespace",
      query: NAMESPACE,
      gives: { also: 204 },
      async handle(call) {
        const [id, action] = targetOf(call.request, ["stream"]);
        const setting = await open(call, `/${id}/${action}`);
        await guarded(setting, async () => new Chat(setting, id).stop());
        return noContent();
      },
    }),
  ];
}
