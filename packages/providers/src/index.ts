export type { ChatQuirks } from "@graph/spec/plan";
export { fromAiSdk } from "./ai-sdk/provider.ts";
export { allProviders } from "./all.ts";
export { anthropic } from "./anthropic/provider.ts";
export {
  azure,
  deepseek,
  google,
  groq,
  mistral,
  ollama,
  openaiCompatible,
  openrouter,
  xai,
} from "./chat/factories.ts";
export type { ChatOptions } from "./chat/provider.ts";
export type { ProviderOptions } from "./common/endpoint.ts";
export { openai } from "./responses/provider.ts";
