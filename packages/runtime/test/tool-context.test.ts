import { createRuntime, run } from "@graph/runtime";
import { expect, test } from "vitest";
import { calls, graph, onTestModel, provider, recorder, tool } from "./support.ts";

const image = { mediaType: "image/png", data: "QUJD" };
const camera = tool("camera", (_, { show }) => {
  show("A photo.", [image]);
  return { width: 3 };
});

test("a model gets what a tool shows, also after a pause, and a node gets the result", async () => {
  const model = provider([calls(["camera"]), calls(["post"]), "Done."]);
  const runtime = createRuntime({ providers: [model], tools: [camera, tool("post", () => "Sent.")] });
  const nodes = {
    look: { type: "agent", prompt: "Look.", tools: ["camera", "post"], next: "measure" },
    measure: { type: "tool", tool: "camera" },
  };
  const paused = await runtime.run(
    graph(nodes, { ...onTestModel, tools: { post: { approve: true } } }),
    "go",
  );
  expect((await runtime.resume(paused.id, { answer: "approve" })).output).toEqual({ width: 3 });
  expect(model.requests[2].messages[2]).toMatchObject({
    role: "tool",
    content: "A photo.",
    attachments: [image],
  });

  const [before, after] = (await runtime.events(paused.id)).filter(({ event }) => event === "model_call");
  expect(after.reserved.tokens - before.reserved.tokens).toBeGreaterThan(50_000);
});

test("a tool's progress is heard without secrets, and is not stored", async () => {
  const heard = recorder();
  const copy = tool("copy", (_, { progress }) =>
    progress({ progress: 1, total: 2, message: "With hunter2000" }),
  );
  const runtime = createRuntime({ tools: [copy] });
  const options = { onEvent: heard.onEvent, env: { SHOP_API_KEY: "hunter2000" } };
  const { id } = await runtime.run(graph({ a: { type: "tool", tool: "copy" } }), "go", options);
  expect(heard.named("tool_progress")).toMatchObject([
    {
      node: "a",
      tool: "copy",
      progress: 1,
      total: 2,
      message: expect.stringMatching(/^With \$.SHOP_API_KEY.$/),
    },
  ]);
  expect(JSON.stringify(await runtime.events(id))).not.toContain("tool_progress");
});

test("show refuses what is no attachment", async () => {
  const tools = [tool("camera", (_, { show }) => show("A photo.", ["photo.png"]))];
  const { error } = await run(graph({ a: { type: "tool", tool: "camera" } }), "go", { tools });
  expect(error).toMatchObject({ code: "invalid-tool", message: expect.stringContaining("mediaType") });
});
