import type { Protocol } from "../protocol.ts";
import { azure } from "./azure.ts";
import { deepseek } from "./deepseek.ts";
import { google } from "./google.ts";
import { groq } from "./groq.ts";
import { mistral } from "./mistral.ts";
import { ollama } from "./ollama.ts";
import { openrouter } from "./openrouter.ts";
import { xai } from "./xai.ts";

/** Each vendor's base URL on the strict server. Those that have no path of their own are told apart by name. */
export const VENDOR_PATHS = {
  google: "",
  openrouter: "",
  azure: "/azure",
  deepseek: "/deepseek",
  mistral: "/mistral/v1",
  xai: "/xai/v1",
};

export const VENDOR_PROTOCOLS: Record<string, Protocol> = {
  "/v1beta/openai/chat/completions": google,
  "/api/v1/chat/completions": openrouter,
  "/azure/openai/v1/chat/completions": azure,
  "/azure/openai/deployments/test-model/chat/completions": azure,
  "/deepseek/chat/completions": deepseek,
  "/mistral/v1/chat/completions": mistral,
  "/xai/v1/chat/completions": xai,
  "/openai/v1/chat/completions": groq,
  "/ollama/v1/chat/completions": ollama,
};
