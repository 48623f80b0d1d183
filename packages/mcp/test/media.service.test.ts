import { once } from "node:events";
import { createServer } from "node:http";
import { mcp } from "@graph/mcp";
import { serveGraphs } from "@graph/mcp/server";
import { createRuntime } from "@graph/runtime";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { accept, connect, folder, GENERATIONS, graph, model, runOf, textOf } from "./support.ts";

const PNG = Buffer.from("\x89PNG\r\n\x1a\na picture", "latin1").toString("base64");
const WAV = btoa("RIFF\0\0\0\0WAVEa sound");
const IMAGE = { type: "image", mimeType: "image/png", data: PNG };
const SOUND = { type: "audio", mimeType: "audio/wav", data: WAV };
const LARGE = Buffer.alloc(6 * 2 ** 20 + 1, "abc");

const ECHO = graph(
  "echo",
  { done: { type: "output", value: { files: "{{ input.files }}" } } },
  { input: { files: ["media"] }, output: { files: ["media"] } },
);
const asking = (name, form) => graph(name, { ask: { type: "human", prompt: "Well?", form } });

function runtimeWith(options = {}) {
  const runtime = createRuntime({ toolSources: [mcp()], ...options });
  onTestFinished(() => runtime.close());
  return runtime;
}

async function serve() {
  const film = (_, { media }) => media.put(new Blob([LARGE], { type: "video/mp4" }), { name: "film.mp4" });
  const runtime = runtimeWith({ handlers: { film } });
  const graphs = [
    ECHO,
    graph("film", { film: { type: "code" } }),
    asking("needs", { photo: "media" }),
    asking("may", { note: "string", "photo?": "media" }),
  ];
  const server = await serveGraphs(graphs, { runtime, run: { namespace: "acme" } });
  const { url, close } = await server.listen({ token: false });
  onTestFinished(close);
  return { url, runtime };
}

describe.each(GENERATIONS)("a client of %s", (generation) => {
  test("gives files as data: URLs, content or ids, and gets them as content", async () => {
    const warn = vi.spyOn(console, "warn");
    onTestFinished(() => warn.mockRestore());
    const { tools, call } = await connect(generation, (await serve()).url);
    expect(tools[0].inputSchema.properties.files.items).toEqual({
      type: "string",
      description: expect.stringContaining("data: URL"),
    });
    const table = {
      type: "resource",
      resource: { uri: "file:///x/%C3%A9.csv", mimeType: "text/csv", text: "a,b" },
    };
    const result = await call("echo", { files: [`data:image/png;name=cat.png;base64,${PNG}`, SOUND, table] });
    const { files } = result.structuredContent;
    expect(files.map(({ name }) => name)).toEqual(["cat.png", "audio.wav", "é.csv"]);
    const resource = { uri: `graph://media/${files[2].id}`, mimeType: "text/csv", blob: btoa("a,b") };
    const blocks = [IMAGE, SOUND, { type: "resource", resource }];
    expect(result.content.slice(1)).toEqual(blocks);
    expect((await call("echo", { files: [files[0].id, files[1], resource.uri] })).content.slice(1)).toEqual(
      blocks,
    );
    expect((await call("get_run", { id: runOf(result).id })).content.slice(1)).toEqual(blocks);
    expect(warn).not.toHaveBeenCalled();
  });

  test("reads a large file by its link, and no file of another namespace or of the disk", async () => {
    const { url, runtime } = await serve();
    const { client, call } = await connect(generation, url);
    const [, link] = (await call("film")).content;
    expect(link).toMatchObject({ type: "resource_link", name: "film.mp4", mimeType: "video/mp4" });
    const { contents } = await client.readResource({ uri: link.uri });
    expect(Buffer.from(contents[0].blob, "base64").equals(LARGE)).toBe(true);
    expect((await client.listResources()).resources).toEqual([]);

    const { id } = await runtime.media.put(new Blob(["PRIVATE"]), { namespace: "bolt" });
    await expect(client.readResource({ uri: `graph://media/${id}` })).rejects.toThrow(/not found/i);
    const path = folder({ "a.txt": "PRIVATE" })("a.txt");
    for (const given of [
      id,
      path,
      `file://${path}`,
      { type: "resource_link", uri: `file://${path}`, name: "a" },
    ]) {
      const refused = await call("echo", { files: [given] });
      expect([refused.isError, textOf(refused)]).toEqual([true, expect.stringContaining('"files.0"')]);
    }
  });

  test("is shown no form that needs a file, and none with a field for one", async () => {
    const person = vi.fn((_form) => accept({ note: "Fine." }));
    const { call } = await connect(generation, (await serve()).url, { person });
    expect(runOf(await call("needs")).status).toBe("paused");
    expect((await call("may")).structuredContent).toMatchObject({ note: "Fine." });
    expect(person.mock.calls.map(([form]) => Object.keys(form.requestedSchema.properties))).toEqual([
      ["note"],
    ]);
  });
});

describe("a graph that calls a server", () => {
  const BLOCK = {
    type: "object",
    properties: { type: { type: "string" }, data: { type: "string" }, mimeType: { type: "string" } },
    additionalProperties: false,
  };
  const TAKES = {
    type: "object",
    properties: {
      url: { type: "string" },
      bare: { type: "string", contentEncoding: "base64" },
      pages: { type: "array", description: "Base64 scans", items: { type: "string" } },
      block: { anyOf: [{ $ref: "#/$defs/block" }, { type: "null" }] },
      count: { type: "number" },
    },
    $defs: { block: BLOCK },
  };
  const FILE = "{{ input.file }}";
  const file = () => new File([Buffer.from(PNG, "base64")], "cat.png");

  async function shop() {
    const got: unknown[] = [];
    const { fetch } = createMcpHandler(() => {
      const server = new McpServer({ name: "shop", version: "1" });
      server.registerTool("look", { inputSchema: fromJsonSchema(TAKES) }, (args) => {
        got.push(args);
        return { content: [SOUND] };
      });
      return server;
    });
    const http = createServer(
      getRequestListener((request) => fetch(request), { overrideGlobalObjects: false }),
    );
    await once(http.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => http.close().closeAllConnections());
    return { got, entry: { mcp: { url: `http://127.0.0.1:${http.address().port}/mcp` } } };
  }
  const calling = (node, shop) => graph("caller", { node }, { input: { file: "media" }, tools: { shop } });

  test("sends media in the form that each argument asks for, and journals none of its bytes", async () => {
    const [{ got, entry }, runtime] = [await shop(), runtimeWith()];
    const look = (args) =>
      runtime.run(calling({ type: "tool", tool: "shop.look", with: args }, entry), { file: file() });
    const { id } = await look({ url: FILE, bare: FILE, pages: [FILE], block: FILE });
    expect(got).toEqual([{ url: `data:image/png;base64,${PNG}`, bare: PNG, pages: [PNG], block: IMAGE }]);
    expect(JSON.stringify(await runtime.events(id))).not.toContain(PNG);
    expect([(await look({ count: FILE })).error?.code, got.length]).toEqual(["invalid-arguments", 1]);
  });

  test("sends the media that the graph fixes for a model's call", async () => {
    const [{ got, entry }, runtime] = [await shop(), runtimeWith({ providers: [model(["shop__look"])] })];
    const agent = { type: "agent", model: "test/any", prompt: "Go.", tools: ["shop"] };
    await runtime.run(calling(agent, { ...entry, with: { bare: FILE } }), { file: file() });
    expect(got).toEqual([{ bare: PNG }]);
  });

  test("gets its content as media", async () => {
    const [{ entry }, runtime] = [await shop(), runtimeWith()];
    const node = { type: "tool", tool: "shop.look" };
    const { output, error } = await runtime.run(calling(node, entry), { file: file() });
    expect(error).toBeUndefined();
    expect(btoa(await (await runtime.media.get(output.media[0])).text())).toBe(WAV);
  });

  test("hands media to a graph with another store, and can read what comes back", async () => {
    const [{ url }, runtime] = [await serve(), runtimeWith()];
    const node = { type: "tool", tool: "shop.echo", with: { files: [FILE, `data:audio/wav;base64,${WAV}`] } };
    const { output } = await runtime.run(calling(node, { mcp: { url } }), { file: file() });
    expect(output.files.map(({ name }) => name)).toEqual(["cat.png", "audio.wav"]);
    expect(btoa(await (await runtime.media.get(output.files[1])).text())).toBe(WAV);
  });
});
