import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { fromAiSdk } from "@graph/providers";
import { patientFetch } from "@graph/runtime/internal/fetch";
import { Agent, type Dispatcher, getGlobalDispatcher, MockAgent, setGlobalDispatcher } from "undici";
import { expect, onTestFinished, test, vi } from "vitest";
import { ask, PROTOCOLS, providerAt, served } from "./calls.ts";
import { strictServer } from "./strict/server.ts";

function useGlobally(dispatcher: Dispatcher): void {
  const before = getGlobalDispatcher();
  setGlobalDispatcher(dispatcher);
  onTestFinished(() => setGlobalDispatcher(before));
}

/** Stands for Node's own dispatcher, with its 300 s cut to the second or so that its timers can tell. */
class Hasty extends Agent {
  requests = 0;

  constructor() {
    super({ headersTimeout: 1, bodyTimeout: 1 });
  }

  override dispatch(...args: Parameters<Agent["dispatch"]>): boolean {
    this.requests++;
    return super.dispatch(...args);
  }
}

const codeOf = (call: Promise<unknown>): Promise<string> => call.then(String, (error) => error.cause.code);

test("every call outwaits the dispatcher's limit on headers, and still goes through it", async () => {
  const hasty = new Hasty();
  useGlobally(hasty);
  const { url } = await strictServer(async () => {
    // A plain request that began later has been given up by now.
    expect(await codeOf(fetch(silent.url + path, post))).toBe("UND_ERR_HEADERS_TIMEOUT");
    await sleep(50);
    return { text: "Late." };
  });
  const silent = await strictServer(() => new Promise(() => {}));
  const [path, post] = ["/v1/embeddings", { method: "POST", body: '{"input":["a"]}' }];
  const logging: typeof fetch = (input, init) => fetch(input, init);
  const providers = [
    ...PROTOCOLS.map((name) => providerAt(name, url)),
    providerAt("openai", url, { fetch: logging }),
    fromAiSdk("sdk", (settings) =>
      createOpenAICompatible(Object.assign(settings, { name: "sdk", baseURL: `${url}/v1` })),
    ),
  ];
  const [embedded, ...answers] = await Promise.all([
    providers[0]?.embed?.({ model: "m", texts: ["ab"] }, new AbortController()),
    ...providers.map(async (provider) => (await ask(provider)).text),
  ]);
  expect(answers).toEqual(providers.map(() => "Late."));
  expect(embedded).toMatchObject({ vectors: [[2]] });
  expect(hasty.requests).toBe(12);
});

test("a body may pause for longer than the dispatcher's limit", async () => {
  useGlobally(new Hasty());
  const ends: (() => void)[] = [];
  const server = createServer((_, response) => {
    response.write("a");
    ends.push(() => response.end("b"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const patient = (await patientFetch()(url)).text();
  expect(await codeOf((await fetch(url)).text())).toBe("UND_ERR_BODY_TIMEOUT");
  ends[0]?.();
  expect(await patient).toBe("ab");
});

test.each<[string, (dispatcher: Dispatcher) => typeof fetch]>([
  ["before", (dispatcher) => (input, init) => fetch(input, { dispatcher, ...init } as RequestInit)],
  ["after", (dispatcher) => (input, init) => fetch(input, { ...init, dispatcher } as RequestInit)],
])("a user's fetch keeps a proxy that it names %s the other options", async (_, through) => {
  const proxy = new Hasty();
  await ask((await served("openai", undefined, { fetch: through(proxy) })).provider);
  expect(proxy.requests).toBe(1);
});

test("a global mock still sees the request's body", async () => {
  const mock = new MockAgent();
  mock.disableNetConnect();
  mock.get("http://127.0.0.1:9999").intercept({ path: "/", method: "POST", body: "hi" }).reply(200, "mocked");
  useGlobally(mock);
  const response = await patientFetch()("http://127.0.0.1:9999/", { method: "POST", body: "hi" });
  expect(await response.text()).toBe("mocked");
});

test.each(PROTOCOLS)("the SDK behind %s has no ten minutes of its own", async (name) => {
  const late: typeof fetch = (input, init) => {
    vi.advanceTimersByTime(24 * 3_600_000);
    vi.useRealTimers();
    return fetch(input, init);
  };
  const { provider } = await served(name, undefined, { fetch: late });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  expect((await ask(provider)).text).toBe("Hello.");
});
