import { createRuntime, memoryStore, run } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { graph, latch, recorder, tool, untilAborted } from "../../runtime/test/support.ts";
import { PROTOCOLS, served } from "./calls.ts";

const call = (id, name) => ({ id, name, args: "{}" });
const offered = ({ body }) => body.tools?.length > 0 && body.tool_choice?.type !== "none";

describe.each(PROTOCOLS)("a graph on %s", (name) => {
  const defaults = { model: `${name}/test-model` };

  test("cancelled two children deep closes the connection, and starts nothing more", async () => {
    const { provider, server } = await served(name, { text: "Once upon", cut: "hang" });
    const after = { type: "transform", value: 1 };
    const wrap = (first) => ({ first: { ...first, next: "after" }, after });
    const nodes = wrap({
      type: "graph",
      nodes: wrap({ type: "graph", nodes: wrap({ type: "agent", prompt: "x", retry: 2 }) }),
    });
    const seen = recorder();
    const stop = new AbortController();
    const running = run(graph(nodes, { defaults }), "go", {
      providers: [provider],
      signal: stop.signal,
      ...seen,
    });
    await seen.until("token");
    stop.abort();
    expect((await running).status).toBe("cancelled");
    await server.requests[0].closed;
    expect(server.requests).toHaveLength(1);
    expect(seen.named("start").map(({ node }) => node)).toEqual([
      "first",
      "first/first",
      "first/first/first",
    ]);
  });

  test("keeps calls and results paired when one of two is rejected", async () => {
    const { provider, server } = await served(name, [
      { reasoning: "Both.", toolCalls: [call("a", "free"), call("b", "gated")] },
      { text: "Done." },
    ]);
    const runtime = createRuntime({
      providers: [provider],
      tools: [tool("free", () => "ok"), tool("gated", () => "ok")],
    });
    const source = graph(
      { it: { type: "agent", prompt: "x", tools: ["free", "gated"] } },
      { defaults, tools: { free: {}, gated: { approve: true } } },
    );
    const { id } = await runtime.run(source, "go");
    expect([(await runtime.resume(id, { answer: "reject" })).output, server.refusals]).toEqual(["Done.", []]);
  });

  test("keeps them paired when a visit is stopped in the middle of a tool", async () => {
    let requests = 0;
    const { provider, server } = await served(name, () =>
      ++requests <= 2 ? { reasoning: "Try.", toolCalls: [call(`a${requests}`, "hang")] } : { text: "Done." },
    );
    const [first, second] = [latch(), latch()];
    let tries = 0;
    const hang = (_, { signal }) => {
      [first, second][tries++]?.open();
      return tries > 2 ? "ok" : untilAborted(signal);
    };
    const state = { chat: { type: "array", reduce: "messages", scope: "thread" } };
    const source = graph(
      { it: { type: "agent", prompt: "x", tools: "hang", history: "chat" } },
      { defaults, state, tools: { hang: {} } },
    );
    const options = { store: memoryStore(), providers: [provider], tools: [tool("hang", hang)] };

    const runtime = createRuntime(options);
    runtime.run(source, "go", { id: "cancelled", thread: "t" });
    await first.opened;
    await runtime.cancel("cancelled");
    runtime.run(source, "go", { id: "stopped", thread: "t" }).catch(() => {});
    await second.opened;
    await runtime.close();
    expect([(await createRuntime(options).resume("stopped")).output, server.refusals]).toEqual(["Done.", []]);
  });

  test.each([0, 1, 2, 3, undefined])(
    "keeps them paired, and reasoning valid, with keep_last %s",
    async (keep_last) => {
      let requests = 0;
      const { provider, server } = await served(name, () =>
        ++requests % 2
          ? { reasoning: "Look.", toolCalls: [call(`a${requests}`, "look"), call(`b${requests}`, "look")] }
          : { reasoning: "Say.", text: "Seen." },
      );
      const nodes = {
        it: {
          type: "agent",
          mode: "resident",
          keep_last,
          system: "{{ visit > 2 }}",
          prompt: "{{ visit }}",
          tools: "look",
          next: "more",
        },
        more: {
          type: "gate",
          default: "yes",
          max_visits: 3,
          on_exhausted: "no",
          next: { yes: "it", no: [] },
        },
      };
      const result = await run(graph(nodes, { defaults, tools: { look: {} } }), "go", {
        providers: [provider],
        tools: [tool("look", () => "ok")],
      });
      expect([result.usage.modelCalls, server.refusals]).toEqual([8, []]);
    },
  );

  test.each(["test-model", "no-format"])(
    "with tools and output runs the tool and gives a checked result on %s",
    async (model) => {
      const replies = [{ toolCalls: [call("a", "look")] }, { text: "Seven." }, { text: '{"score":7}' }];
      const { provider } = await served(name, replies);
      const look = vi.fn(() => "ok");
      const it = {
        type: "agent",
        model: `${name}/${model}`,
        prompt: "x",
        tools: "look",
        output: { score: "integer" },
      };
      const result = await run(graph({ it }, { tools: { look: {} } }), "go", {
        providers: [provider],
        tools: [tool("look", look)],
      });
      expect([result.output, look.mock.calls.length]).toEqual([{ score: 7 }, 1]);
    },
  );

  test("takes a last turn without tools", async () => {
    const { provider, server } = await served(name, (request) =>
      offered(request) ? { reasoning: "More.", toolCalls: [call("a", "look")] } : { text: "Enough." },
    );
    const it = { type: "agent", prompt: "x", tools: "look", max_turns: 2, on_max_turns: "answer" };
    const result = await run(graph({ it }, { defaults, tools: { look: {} } }), "go", {
      providers: [provider],
      tools: [tool("look", () => "ok")],
    });
    expect([result.output, server.refusals]).toEqual(["Enough.", []]);
  });

  test("waits out a rate limit, fails at once on a spent quota, and takes no cut stream for an answer", async () => {
    const refusal = (error) => ({
      http: {
        status: 429,
        headers: { "retry-after-ms": "20" },
        body: { type: "error", error: { message: "No.", ...error } },
      },
    });
    const quota =
      name === "anthropic"
        ? { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } }
        : { type: "insufficient_quota" };
    const after = async (first) => {
      const { provider, server } = await served(name, [first, { text: "Whole." }]);
      const { output, error } = await run(graph({ it: { type: "agent", prompt: "x" } }, { defaults }), "go", {
        providers: [provider],
      });
      return [output ?? error.code, server.requests.length];
    };
    expect(await after(refusal({ type: "rate_limit_error" }))).toEqual(["Whole.", 2]);
    expect(await after(refusal(quota))).toEqual(["quota-spent", 1]);
    expect(await after({ text: "Half", cut: "end" })).toEqual(["stream-cut", 1]);
  });
});
