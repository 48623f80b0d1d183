export { fromAiSdk } from "./ai-sdk/provider.ts";
export { anthropic } from "./anthropic/provider.ts";
export type { ChatQuirks } from "./chat/quirks.ts";
export { type ChatOptions, groq, ollama, openaiCompatible } from "./chat/servers.ts";
export type { ProviderOptions } from "./common/endpoint.ts";
export { openai } from "./responses/provider.ts";
