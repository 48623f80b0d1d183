import type { Provider } from "@graph/runtime";
import { anthropic } from "./anthropic/provider.ts";
import {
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
import { openai } from "./responses/provider.ts";

/** Every provider that the command line has, each set up by its usual variables. */
export function allProviders(): Provider[] {
  const factories = [
    openai,
    anthropic,
    google,
    openrouter,
    deepseek,
    mistral,
    xai,
    azure,
    groq,
    ollama,
    openaiCompatible,
  ];
  return factories.map((make) => make());
}
