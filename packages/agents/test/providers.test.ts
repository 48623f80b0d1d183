import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { freePort } from "../../providers/test/calls.ts";
import { echo, eventually, Home, isAlive, nodeScript, toolScript } from "./support.ts";

const plugin = (name: string) => ({ provider: { type: "plugin", name } });

test("a file flows through two agents, on a provider and a tool that are plain scripts", async () => {
  const home = new Home({
    "bin/ag-tool-loud": toolScript("loud", "tr a-z A-Z"),
    "bin/ag-provider-script": nodeScript(`
      const { messages, tools } = JSON.parse(require("fs").readFileSync(0, "utf8"));
      const { role, content: [{ text }] } = messages.at(-1);
      if (tools && role === "user") console.log("C:" + JSON.stringify({ id: "1", name: tools[0].name, arguments: JSON.stringify({ text }) }));
      else console.log("T:" + (tools ? JSON.parse(text).TEXT : text + "!"));
      console.log("D");`),
  });
  await home.lead(echo, {
    a: { ...plugin("script"), tools: ["ag-tool-loud"] },
    b: { ...plugin("script"), inputs: ["a/out"] },
  });
  home.write("a/in/1.txt", "hello");
  expect(await home.outputs(1, "b/out")).toEqual(["HELLO!"]);
});

test("a plugin may send newlines and spaces, and much to stderr, and a turn leaves no temporary folder", async () => {
  const home = new Home({
    "tmp/.keep": "",
    "a/in/1.png": "png",
    "bin/ag-provider-noisy": `#!/bin/sh\ncat > "$TMPDIR/../request"\nseq 200000 >&2\nprintf '%s\\n' 'T:one ' 'T:two' 'J:"\\nthree"' D\n`,
  });
  vi.stubEnv("TMPDIR", home.at("tmp"));
  await home.lead(echo, { a: plugin("noisy") });
  expect(await home.outputs(1)).toEqual(["one two\nthree"]);
  expect(JSON.parse(home.read("request")).messages[0].content).toEqual([
    { type: "image", file_path: expect.stringContaining(home.at("tmp")) },
  ]);
  expect(readdirSync(home.at("tmp"))).toEqual([".keep"]);
});

test("providers that are missing, broken or in-process fail their own agents, and say what to do", async () => {
  const home = await new Home({ "bin/ag-provider-broken": "#!/bin/sh\necho 'X:No weights.'\n" }).lead(
    echo,
    { a: {}, absent: plugin("absent"), broken: plugin("broken"), inside: { model: "inside" } },
    { models: { inside: { id: "small", builder: "text", path: "org/small", isq: "4" } } },
  );
  await expect(home.run("go", "absent")).rejects.toThrow("ag-provider-absent");
  await expect(home.run("go", "broken")).rejects.toThrow("No weights.");
  await expect(home.run("go", "inside")).rejects.toThrow(
    'server_command: "mistralrs serve --port 8339 -m org/small --isq 4"',
  );
  expect(await home.run()).toBe("re go");
});

test("server_command starts one server for all agents, however much it prints, and it ends at shutdown", async () => {
  const port = await freePort();
  const home = new Home({
    "bin/serve": nodeScript(`
      const fs = require("fs");
      fs.appendFileSync("pids", process.pid + "\\n");
      const chunk = JSON.stringify({ choices: [{ delta: { content: "Served." }, finish_reason: "stop" }] });
      let checks = 0;
      const server = require("http").createServer((request, response) => {
        if (request.method === "GET") response.writeHead(++checks > 1 ? 200 : 503).end("{}");
        else if (checks < 2) response.writeHead(400).end();
        else response.writeHead(200, { "content-type": "text/event-stream" }).end("data: " + chunk + "\\n\\n");
      });
      process.stdout.write("x".repeat(2e6), () => server.listen(${port}, "127.0.0.1"));`),
  });
  const provider = { api_base: `http://127.0.0.1:${port}`, server_command: "serve 2>&1 | cat" };
  await home.lead(echo, { a: {}, b: {} }, { provider });
  expect(await Promise.all([home.run(), home.run("go", "b")])).toEqual(["Served.", "Served."]);
  await home.ask("ReloadConfig");
  await home.ask("Shutdown");
  expect(home.read("pids")).toMatch(/^\d+\n$/);
  await eventually(() => expect(isAlive(Number(home.read("pids")))).toBe(false));
});

test.each([
  ["echo Out of memory. >&2; exit 9", /ended with 9.*Out of memory/s],
  ["sleep 60", /not healthy after 1 s/],
])("the server_command %j fails the turn with the cause", async (server_command, expected) => {
  const provider = {
    api_base: `http://127.0.0.1:${await freePort()}`,
    server_command,
    startup_timeout_secs: 1,
  };
  const home = await new Home().lead(echo, { a: {} }, { provider });
  await expect(home.run()).rejects.toThrow(expected);
});
