import { expect, test } from "vitest";
import { freePort } from "../../providers/test/calls.ts";
import { llamaCommand } from "../../providers/test/llama-server.ts";
import { Home } from "./support.ts";

test("a file flows through two agents on a real model, whose server the leader starts and ends", async () => {
  const port = await freePort();
  const api_base = `http://127.0.0.1:${port}`;
  const server_command = llamaCommand("chat", port)
    .map((word) => `'${word}'`)
    .join(" ");
  const schema = { type: "object", properties: { is_city: { type: "boolean" } }, required: ["is_city"] };
  const home = new Home({ "b/system/.schema-verdict.json": schema });
  await home.lead(
    {},
    { a: {}, b: { inputs: ["a/out"] } },
    { provider: { api_base, server_command }, sampling: { temperature: 0, top_k: 20, max_len: 200 } },
  );
  expect(await home.run("What is the capital of France? Answer in one sentence.")).toContain("Paris");
  expect(JSON.parse((await home.outputs(1, "b/out"))[0])).toEqual({ is_city: expect.any(Boolean) });
  await home.leader.close();
  await expect(fetch(`${api_base}/v1/models`)).rejects.toThrow();
}, 180_000);
