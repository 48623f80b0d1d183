import type { Provider } from "@graph/runtime";

export interface HeldProvider {
  provider: Provider;
  /** Lets the reply that is held, or the next one, finish. */
  release(): void;
}

/** The provider `held`, whose replies stop between `first` and `rest` until the test lets them go on. */
export function heldProvider(first: string, rest: string): HeldProvider {
  let release = (): void => {};
  const hold = (): Promise<void> =>
    new Promise((resolve) => {
      release = resolve;
    });
  let held = hold();
  const provider: Provider = {
    apiVersion: 1,
    name: "held",
    async *stream(_request, { signal }) {
      yield { type: "text", text: first };
      await Promise.race([held, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
      signal.throwIfAborted();
      held = hold();
      yield { type: "text", text: rest };
      yield { type: "finish", reason: "stop", usage: { inputTokens: 1000, outputTokens: 500 } };
    },
  };
  return { provider, release: () => release() };
}

export const HELD_GRAPH = `graph: 1
input: { topic: string }
models:
  slow: { provider: held, model: one, price: { input: 2, output: 10 } }
nodes:
  write: { type: agent, model: slow, prompt: "Write about {{ input.topic }}", next: done }
  done: { type: output, value: "{{ results.write }}" }
`;
