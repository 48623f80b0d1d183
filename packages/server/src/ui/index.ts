export type { UiMessage } from "./protocol.ts";
export { type ChatOptions, chatMessages, chatResponse } from "./response.ts";
