import { followActive } from "../chat/conversation.ts";
import { api } from "./client.ts";

/** Makes a graph the one that answers in the chat. */
export const activateGraph = (id: string): Promise<unknown> =>
  api("POST", "api/components/activate", { loop: "graph", graph_id: id }).then(followActive);
