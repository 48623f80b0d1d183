import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { Chat } from "@ai-sdk/react";
import { memoryStore } from "@graph/runtime";
import { graphServer, type ServerOptions, tenantTokens } from "@graph/server";
import { DefaultChatTransport, validateUIMessages } from "ai";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { graphOf, type Loose, serve } from "./support.ts";

const PNG = Buffer.from("\x89PNG\r\n\x1a\na picture", "latin1");
const WAV = Buffer.from("RIFF\0\0\0\0WAVEa sound");
const urlOf = (type: string, bytes: Buffer) => `data:${type};base64,${bytes.toString("base64")}`;
const giving = (input: object, value: unknown = "{{ input }}") =>
  graphOf({ done: { type: "output", value } }, { input });

const handlers = {
  draw: (_: unknown, { media }: Loose) => media.put(new Blob([PNG]), { name: "drawn.png" }),
  speak: (_: unknown, { media }: Loose) => media.put(new Blob([WAV]), { name: "said.wav" }),
  film: (_: unknown, { media }: Loose) =>
    media.put(new Blob([new Uint8Array(21 * 2 ** 20)], { type: "video/mp4" })),
};
const FILES = {
  "echo.graph.json": giving({ file: "media" }, "{{ input.file }}"),
  "sort.graph.json": giving({ "photo?": "media", "voice?": "media", "note?": "string" }),
  "many.graph.json": giving(
    { message: "string", attachments: ["media"] },
    { answer: "{{ size(input.attachments) }} files" },
  ),
  "ask.graph.json": graphOf({ ask: { type: "human", prompt: "A photo?", form: { photo: "media" } } }),
  "make.graph.json": graphOf(
    {
      draw: { type: "code", next: "speak" },
      speak: { type: "code", next: "done" },
      done: {
        type: "output",
        value: { answer: "Here.", picture: "{{ results.draw }}", speech: "{{ results.speak }}" },
      },
    },
    { input: { message: "string" } },
  ),
  "film.graph.json": graphOf({ film: { type: "code" } }, { input: { message: "string" } }),
};

async function open(options: ServerOptions = {}, files = {}) {
  const store = options.runtime?.store ?? memoryStore();
  const served = await serve({ ...FILES, ...files }, { ...options, runtime: { store, handlers } });
  const call = (path: string, init?: RequestInit) =>
    served.server.fetch(new Request(`http://localhost/${path}`, init));
  const post = (body: Loose, query = "", headers = {}) =>
    call(`api/media?${query}`, { method: "POST", body, headers, duplex: "half" });
  const upload = async (...args: Parameters<typeof post>): Promise<Loose> => (await post(...args)).json();
  const tenant = async (namespace: string, staff = false) => ({
    authorization: `Bearer ${(await tenantTokens(store).create({ namespace, staff })).token}`,
  });
  return { ...served, store, call, post, upload, tenant };
}

const bytesOf = async (response: Response) => Buffer.from(await response.arrayBuffer());

describe("uploads", () => {
  test("a file goes through a real run and a mock one, and comes back the same", async () => {
    const { upload, ok, call } = await open();
    const file = await upload(PNG, "name=cat.png");
    expect(file).toEqual({
      id: expect.any(String),
      mediaType: "image/png",
      name: "cat.png",
      size: PNG.length,
    });
    for (const mode of ["real", "mock"]) {
      const run = await ok("POST api/runs", { graph: "echo", input: { file }, mode });
      expect(run.output).toEqual(file);
      expect(await bytesOf(await call(`api/media/${file.id}?run=${run.id}`))).toEqual(PNG);
    }
  });

  test("an answer takes what was uploaded for its run, in whichever namespace that is", async () => {
    const { upload, ok, send } = await open();
    const { id } = await ok("POST api/runs", { graph: "ask", namespace: "acme" });
    const elsewhere = { answer: { photo: await upload(WAV) } };
    expect((await send(`POST api/runs/${id}/answer`, elsewhere)).status).toBe(400);
    const photo = await upload(PNG, `run=${id}`);
    expect((await ok(`POST api/runs/${id}/answer`, { answer: { photo } })).output).toEqual({ photo });
    expect((await send(`GET api/media/${photo.id}?run=${id}&namespace=bolt`)).status).toBe(422);
  });

  test("a form gives its one file, and curl's default type says nothing", async () => {
    const { upload, post } = await open();
    const form = new FormData();
    form.append("file", new File([WAV], "é.wav"));
    expect(await upload(form)).toMatchObject({ name: "é.wav", mediaType: "audio/wav", size: WAV.length });
    const asCurl = { "content-type": "application/x-www-form-urlencoded" };
    expect((await upload("a,b", "name=t.csv", asCurl)).mediaType).toBe("text/csv");
    form.append("more", new File([PNG], "b.png"));
    const refused = [
      post(form),
      post(""),
      post(PNG, "", { "content-encoding": "gzip" }),
      post("x", "", { "content-type": "multipart/form-data" }),
    ];
    expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([422, 422, 422, 422]);
  });

  test("a file may be larger than any other body, up to its own limit", async () => {
    const { post } = await open({ maxBodyBytes: 10, maxUploadBytes: 100 });
    expect([(await post("x".repeat(100))).status, (await post("x".repeat(101))).status]).toEqual([200, 413]);
    await expect(graphServer({ maxUploadBytes: 2 ** 30 })).rejects.toThrow("104857600");
  });

  test("one that says it is too large is refused before it has been sent", async () => {
    const { url, token } = await (await open()).server.listen();
    const headers = { authorization: `Bearer ${token}`, "content-length": 2 ** 32 };
    const sending = httpRequest(`${url}api/media`, { method: "POST", headers }).on("error", () => {});
    onTestFinished(() => void sending.destroy());
    sending.write("the start");
    expect((await once(sending, "response"))[0].statusCode).toBe(413);
  });

  test("no text of a client's is read as a path or fetched, in an input, an answer or a mock script", async () => {
    const { send, ok, dir } = await open({}, { "private.txt": "PRIVATE" });
    const { id } = await ok("POST api/runs", { graph: "ask" });
    const path = join(dir, "private.txt");
    for (const given of ["private.txt", path, `@${path}`, `file://${path}`, { path }, { file: path }]) {
      expect((await send("POST api/runs", { graph: "echo", input: { file: given } })).body.code).toBe(
        "invalid-input",
      );
      expect((await send("POST api/runs", { graph: "echo", input: given })).body.code).toBe("invalid-input");
      expect((await send(`POST api/runs/${id}/answer`, { answer: { photo: given } })).body.code).toBe(
        "invalid-answer",
      );
      const { body } = await send("POST api/runs", { graph: "ask", mock: { ask: { photo: given } } });
      expect(body.status, JSON.stringify(body)).not.toBe("ok");
    }
    expect((await send(`GET api/media/${encodeURIComponent(path)}`)).status).toBe(404);
  });
});

test("a graph that a request saves may attach a field of media, and no fork makes that read a path", async () => {
  const { send, ok, upload, dir } = await open({}, { "../private.txt": "PRIVATE" });
  const nodes = {
    first: { type: "transform", value: 1, next: "look" },
    look: { type: "agent", prompt: "Look.", attach: ["{{ input.file }}"] },
  };
  const save = (name: string, graph: object) =>
    send(`PUT api/files/${name}.graph.json`, { text: JSON.stringify(graph), revision: null });
  expect((await save("path", graphOf(nodes, { input: { file: "string" } }))).status).toBe(403);
  expect((await save("look", graphOf(nodes, { input: { file: "media" } }))).status).toBeLessThan(300);
  expect(
    (await ok("POST api/runs", { graph: "look", mode: "mock", input: { file: await upload(PNG) } })).status,
  ).toBe("ok");

  await save(
    "plain",
    graphOf({ ...nodes, look: { type: "agent", prompt: "Look." } }, { input: { file: "string" } }),
  );
  const { id } = await ok("POST api/runs", {
    graph: "plain",
    mode: "mock",
    input: join(dir, "../private.txt"),
  });
  const { body } = await send(`POST api/runs/${id}/fork`, { from: "look", path: "look.graph.json" });
  expect(body.code).toBe("invalid-input");
});

describe("downloads", () => {
  test.each([
    "text/html",
    "image/svg+xml",
    "application/xhtml+xml",
    "text/xml",
    "text/javascript",
    "text/css",
    "video/x+xml",
    "multipart/x-mixed-replace",
  ])("%s is only ever saved", async (type) => {
    const { upload, call } = await open();
    const { id } = await upload("<script>alert(1)</script>", "", { "content-type": type });
    const { headers } = await call(`api/media/${id}`);
    expect(Object.fromEntries(headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": expect.stringMatching(/^attachment/),
      "content-security-policy": expect.stringMatching(/default-src 'none'.*sandbox/),
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    });
  });

  test.each([
    ["", "inline; filename=image.png"],
    ["../../a b.png", 'inline; filename="a b.png"'],
    [
      'a"\r\nSet-Cookie: b.png',
      `inline; filename="a_Set-Cookie: b.png"; filename*=UTF-8''a%22Set-Cookie%3A%20b.png`,
    ],
    ["猫\u202e.png", "inline; filename=_.png; filename*=UTF-8''%E7%8C%AB.png"],
  ])("the name %j is safe in its header", async (name, expected) => {
    const { upload, call } = await open();
    const { headers } = await call(`api/media/${(await upload(PNG)).id}?name=${encodeURIComponent(name)}`);
    expect([headers.get("content-type"), headers.get("content-disposition")]).toEqual([
      "image/png",
      expected,
    ]);
  });

  test("a player can ask for any range, and the store is read once for all", async () => {
    const { upload, call, store } = await open();
    const { id } = await upload("0123456789");
    const reads = vi.spyOn(store, "bytes");
    const cases = [
      ["bytes=2-4", 206, "bytes 2-4/10", "234"],
      ["bytes=0-0", 206, "bytes 0-0/10", "0"],
      ["bytes=7-", 206, "bytes 7-9/10", "789"],
      ["bytes=8-99", 206, "bytes 8-9/10", "89"],
      ["bytes=-2", 206, "bytes 8-9/10", "89"],
      ["bytes=-99", 206, "bytes 0-9/10", "0123456789"],
      ...["bytes=10-", "bytes=-0"].map((range) => [
        range,
        416,
        "bytes */10",
        expect.stringContaining("invalid-range"),
      ]),
      ...["bytes=4-2", "bytes=0-1,4-5", "bytes=-", "items=1-2"].map((range) => [
        range,
        200,
        null,
        "0123456789",
      ]),
    ];
    for (const [range, ...expected] of cases) {
      const response = await call(`api/media/${id}`, { headers: { range } });
      expect([response.status, response.headers.get("content-range"), await response.text()], range).toEqual(
        expected,
      );
    }
    const statusIf = async (tag: string) =>
      (await call(`api/media/${id}`, { headers: { range: "bytes=1-", "if-range": tag } })).status;
    const head = await call(`api/media/${id}`, { method: "HEAD" });
    expect([head.headers.get("content-length"), head.body]).toEqual(["10", null]);
    expect([await statusIf(head.headers.get("etag") as string), await statusIf('"other"')]).toEqual([
      206, 200,
    ]);
    expect(reads).toHaveBeenCalledTimes(1);
  });

  test("a file of many pieces comes whole over a connection", async () => {
    const { url, token } = await (await open()).server.listen();
    const headers = { authorization: `Bearer ${token}` };
    const body = Buffer.alloc(5_000_001, "abcdefg");
    const { id } = (await (
      await fetch(`${url}api/media`, { method: "POST", headers, body })
    ).json()) as Loose;
    expect((await bytesOf(await fetch(`${url}api/media/${id}`, { headers }))).equals(body)).toBe(true);
    expect((await fetch(`${url}api/media/${id}`)).status).toBe(401);
  });
});

describe("tenants", () => {
  const KB = 1024;

  test("each has an allowance for the day, on all servers together, and erasing gives no new one", async () => {
    const options = { uploadBytesPerDay: 100 * KB, runtime: { store: memoryStore() } };
    const [one, two] = [await open(options), await open(options)];
    const [acme, bolt] = [await one.tenant("acme"), await one.tenant("bolt")];
    const status = async ({ post }: typeof one, who: object, size: number) =>
      (await post(Buffer.alloc(size, "x"), "", { ...who, "content-length": String(size) })).status;
    expect([await status(one, acme, 0), await status(one, acme, 101 * KB)]).toEqual([422, 413]);
    const together = await Promise.all([one, two, one, two].map((server) => status(server, acme, 40 * KB)));
    expect(together.sort()).toEqual([200, 200, 429, 429]);
    // Without a stated length, it is cut off where the allowance ends.
    expect((await one.post(Buffer.alloc(21 * KB), "", acme)).status).toBe(413);
    expect([(await one.post("small", "", acme)).status, await status(one, acme, 1)]).toEqual([200, 429]);
    await one.send("POST api/erase", { namespace: "acme" }, acme);
    const refused = await two.post("x", "", acme);
    expect([refused.status, Number(refused.headers.get("retry-after")) > 86_000]).toEqual([429, true]);
    expect([await status(one, bolt, 100 * KB), await status(one, {}, 200 * KB)]).toEqual([200, 200]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_001 });
    onTestFinished(() => void vi.useRealTimers());
    expect(await status(two, acme, 100 * KB)).toBe(200);
  });

  test("one cannot pass another's file to a run", async () => {
    const { upload, tenant, send } = await open();
    const file = await upload(PNG, "", await tenant("acme"));
    const { body } = await send("POST api/runs", { graph: "echo", input: { file } }, await tenant("bolt"));
    expect(body).toMatchObject({ code: "invalid-input", detail: expect.stringContaining("no media") });
  });

  test("only staff learn the id of what a node that is not public has made", async () => {
    const nodes = {
      draw: { type: "code", public: false, next: "check" },
      check: { type: "human", public: false, prompt: "{{ results.draw }}", next: { yes: "done", no: [] } },
      done: { type: "output", value: "{{ results.draw }}" },
    };
    const { tenant, send } = await open({}, { "kept.graph.json": graphOf(nodes) });
    const [acme, staff] = [await tenant("acme"), await tenant("acme", true)];
    await send("POST api/runs", { graph: "kept", id: "r", thread: "t" }, acme);
    const idsShown = async (who: typeof acme) => {
      const paths = [
        ...["", "/journal", "/events", "/questions"].map((end) => `runs/r${end}`),
        "waits",
        "threads/t",
        "threads/t/turns",
      ];
      const bodies = await Promise.all(
        paths.map(async (path) => (await send(`GET api/${path}`, undefined, who)).body),
      );
      return [...new Set(JSON.stringify(bodies).match(/media_\w{32}/g))];
    };
    expect(await idsShown(acme)).toEqual([]);
    const [id] = await idsShown(staff);
    await send("POST api/runs/r/answer", { answer: "yes" }, staff);
    expect(await idsShown(acme)).toEqual([id]);
    expect((await send(`GET api/media/${id}`, undefined, acme)).status).toBe(200);
  });
});

describe("OpenAI's clients", () => {
  const sound = { type: "input_audio", input_audio: { format: "wav", data: WAV.toString("base64") } };
  const picture = { type: "image_url", image_url: { url: urlOf("image/png", PNG) } };
  const text = { type: "text", text: "Look." };

  async function connect() {
    const served = await open();
    const apiKey = (await served.tenant("acme")).authorization.slice("Bearer ".length);
    const { completions } = new OpenAI({ baseURL: `${(await served.server.listen()).url}v1`, apiKey }).chat;
    const asking = (model: string, content: Loose) => ({
      model,
      messages: [{ role: "user" as const, content }],
    });
    const ask = async (model: string, content: unknown): Promise<Loose> =>
      (await completions.create(asking(model, content))).choices[0]?.message;
    return { ask, stream: (model: string) => completions.stream(asking(model, "Go.")).finalMessage() };
  }

  test("a message's files fill the media fields, by their kind, and its text the other field", async () => {
    const { ask } = await connect();
    expect(JSON.parse((await ask("sort", [sound, text, picture])).content)).toMatchObject({
      photo: { mediaType: "image/png" },
      voice: { mediaType: "audio/wav" },
      note: "Look.",
    });
    const table = {
      type: "file",
      file: { filename: "é;1.csv", file_data: urlOf("text/csv", Buffer.from("a,b")) },
    };
    expect((await ask("echo", [text, table])).media).toMatchObject([
      { name: "é;1.csv", mediaType: "text/csv", size: 3 },
    ]);
    expect([(await ask("many", [text, sound, picture])).content, (await ask("many", "Hi")).content]).toEqual([
      "2 files",
      "0 files",
    ]);
  });

  test("a missing file, one too many and an address are refused", async () => {
    const { ask } = await connect();
    await expect(ask("echo", "echo.graph.json")).rejects.toThrow('needs a file for "file"');
    await expect(ask("echo", [sound, picture])).rejects.toThrow("has 2 files, and the graph takes 1");
    await expect(
      ask("echo", [{ type: "image_url", image_url: { url: "https://example.invalid/a.png" } }]),
    ).rejects.toThrow("No address is fetched");
  });

  test("the reply has the output's sound and pictures, whole or streamed, and names any other file", async () => {
    const { ask, stream } = await connect();
    for (const message of [await ask("make", "Go."), await stream("make")])
      expect(message).toMatchObject({
        content: "Here.",
        audio: { data: WAV.toString("base64"), transcript: "Here." },
        images: [picture],
        media: [{ name: "drawn.png" }, { name: "said.wav" }],
      });
    const { content, media, audio } = await ask("film", "Go.");
    expect([media, audio]).toEqual([[JSON.parse(content)], undefined]);
  });
});

describe("useChat", () => {
  async function chatWith(graph: string) {
    const { server, ok } = await open();
    const transport = new DefaultChatTransport({
      api: `http://localhost/api/ui/${graph}?namespace=ada`,
      fetch: (url, init) => server.fetch(new Request(url, init)),
    });
    const reloaded = async () =>
      validateUIMessages({ messages: await ok(`GET api/ui/${graph}/c/messages?namespace=ada`) });
    return { chat: new Chat({ id: "c", transport }), reloaded, ok };
  }
  const partsOf = (messages: Loose[]) => JSON.parse(JSON.stringify(messages.map(({ parts }) => parts)));

  test("a recording that no model takes fills a field, and a reload shows the same chat", async () => {
    const { chat, reloaded, ok } = await chatWith("echo");
    const file = {
      type: "file",
      mediaType: "audio/webm",
      url: urlOf("audio/webm", Buffer.from("sound")),
    } as const;
    await chat.sendMessage({ files: [{ ...file, filename: "me.webm" }] });
    expect(chat.messages[1]?.parts).toMatchObject([
      { type: "step-start" },
      { type: "data-media", data: { name: "me.webm" } },
      file,
    ]);
    expect(partsOf(await reloaded())).toEqual(partsOf(chat.messages));

    const edit = (bytes: string) =>
      chat.sendMessage({
        messageId: chat.messages[0]?.id,
        files: [{ ...file, url: urlOf("audio/webm", Buffer.from(bytes)) }],
      });
    const runs = async () => (await ok("GET api/runs")).runs.length;
    await edit("sound");
    expect(await runs()).toBe(1);
    await edit("other");
    expect([await runs(), chat.error]).toEqual([2, undefined]);
    expect((await ok("GET api/threads/c/turns?namespace=ada")).turns).toMatchObject([
      { message: "[audio.weba]", media: [{ size: 5 }] },
    ]);
  });

  test("a reply has its text and then its files, and only names one that is too large", async () => {
    const typesAfter = async (graph: string) => {
      const { chat, reloaded } = await chatWith(graph);
      await chat.sendMessage({ text: "Go." });
      expect(partsOf(await reloaded())).toEqual(partsOf(chat.messages));
      return chat.messages[1]?.parts.slice(1).map(({ type }) => type);
    };
    expect(await typesAfter("make")).toEqual(["text", "data-media", "file", "data-media", "file"]);
    expect(await typesAfter("film")).toEqual(["data-media"]);
  });
});

test("the script beside a graph names files of the served folder, and no others", async () => {
  const draw = graphOf(
    { draw: { type: "generate", make: "image", prompt: "A cat." } },
    { input: { message: "string" } },
  );
  const { call } = await open(
    {},
    {
      "a.graph.json": draw,
      "a.mock.yaml": "draw: { $file: cat.png }",
      "cat.png": "a cat",
      "b.graph.json": draw,
      "b.mock.yaml": "draw: { $file: .private/cat.png }",
      ".private/cat.png": "hidden",
    },
  );
  const run = async (graph: string): Promise<Loose> => {
    const body = JSON.stringify({ graph, input: "go", mode: "mock" });
    return (await call("api/runs", { method: "POST", body })).json();
  };
  expect(await run("a")).toMatchObject({ output: { name: "draw.png", size: 5 } });
  expect(await run("b")).toMatchObject({ code: "invalid-mock", detail: expect.stringContaining("hidden") });
});
