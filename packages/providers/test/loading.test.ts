import { expect, test, vi } from "vitest";
import { ask, PROVIDERS, providerAt } from "./calls.ts";
import { strictServer } from "./strict/server.ts";

const { loaded, noting } = vi.hoisted(() => {
  const loaded: string[] = [];
  const noting = (name: string) => (original: () => Promise<object>) => {
    loaded.push(name);
    return original();
  };
  return { loaded, noting };
});

vi.mock("openai", noting("openai"));
vi.mock("@anthropic-ai/sdk", noting("anthropic"));

test("an SDK is imported only when a call needs it", async () => {
  const { url } = await strictServer();
  expect(PROVIDERS.map((name) => providerAt(name, url).name)).toEqual(PROVIDERS);
  expect(loaded).toEqual([]);
  await ask(providerAt("ollama", url));
  expect(loaded).toEqual(["openai"]);
  await ask(providerAt("anthropic", url));
  expect(loaded).toEqual(["openai", "anthropic"]);
});
