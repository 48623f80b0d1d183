import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { openai, openaiCompatible } from "@graph/providers";
import { assertOk, createRuntime, load, memoryStore } from "@graph/runtime";
import { bounds } from "@graph/spec";
import { afterEach, describe, expect, test } from "vitest";

const latin = (text) => Buffer.from(text, "latin1");
const PNG = latin("\x89PNG\r\n\x1a\npixels");
const MP4 = latin("\0\0\0\x18ftypisomframes");

function wav(seconds, statedBytes = seconds * 16_000) {
  const file = Buffer.alloc(44 + seconds * 16_000);
  file.write("RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x80\x3e\0\0\x02\0\x10\0data", "latin1");
  file.writeUInt32LE(statedBytes, 40);
  return file;
}
const recording = (...shape) => new File([wav(...shape)], "private name.oga");

const servers = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

const USUAL = {
  "POST /v1/audio/transcriptions": () => Response.json({ text: " Hello there. " }),
  "POST /v1/audio/speech": () =>
    new Response(wav(1), { headers: { "content-type": "application/octet-stream" } }),
  "POST /v1/images/generations": () => Response.json({ data: [{ b64_json: PNG.toString("base64") }] }),
  "POST /v1/videos": ({ body }, count) =>
    Response.json({ id: `v${count}`, status: "queued", seconds: body.seconds }),
  "GET /v1/videos/ID": () => Response.json({ status: "completed" }),
  "GET /v1/videos/ID/content": () => new Response(MP4, { headers: { "content-type": "video/mp4" } }),
};
const refusal = (status, message = "No.") =>
  Response.json({ error: { message } }, { status, headers: { "retry-after-ms": "1" } });

/** A stand-in for OpenAI's endpoints. A route that gives nothing hangs up. */
async function vendor(routes = {}, options = {}) {
  const seen = [];
  const sent = (route) => seen.filter((each) => each.route.endsWith(route));
  const server = createServer(async (incoming, outgoing) => {
    const whole = new Response(Buffer.concat(await incoming.toArray()), { headers: incoming.headers });
    const type = incoming.headers["content-type"] ?? "";
    let body = {};
    if (type) body = type.includes("json") ? await whole.json() : Object.fromEntries(await whole.formData());
    const route = `${incoming.method} ${incoming.url.replace(/videos\/\w+/, "videos/ID")}`;
    const request = { route, body, url: incoming.url, headers: incoming.headers };
    seen.push(request);
    const answer = await { ...USUAL, ...routes }[route](request, sent(route).length);
    if (!answer) return outgoing.destroy();
    outgoing.writeHead(answer.status, Object.fromEntries(answer.headers));
    outgoing.end(Buffer.from(await answer.arrayBuffer()));
  });
  servers.push(server);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const providers = [openai({ baseUrl, apiKey: "sk-stand-in" }), openaiCompatible({ baseUrl })];
  return { runtime: createRuntime({ providers, ...options }), providers, seen, sent, baseUrl };
}

const graph = (nodes, rest = {}) => ({ graph: 1, name: "test", input: {}, ...rest, nodes });
const hearing = (node = {}, rest = {}) =>
  graph(
    { hear: { type: "transcribe", audio: "{{ input.clip }}", model: "openai/whisper-1", ...node } },
    { input: { clip: "media" }, ...rest },
  );
const making = (make, model, node = {}, rest = {}) =>
  graph({ make: { type: "generate", make, model, prompt: "A cat 🐈", ...node } }, rest);
const filming = (node, rest) => making("video", "openai/sora-2", node, rest);
const bytesOf = async (runtime, media) => Buffer.from(await (await runtime.media.get(media)).arrayBuffer());

describe("transcribe", () => {
  test("sends the bytes under a name that tells their format, and bills each second that has begun", async () => {
    const { runtime, seen } = await vendor();
    const result = await runtime.run(hearing({ language: "en", prompt: "Graph" }), recording(2.5));
    expect(result).toMatchObject({ output: "Hello there.", usage: { modelCalls: 1, cost: 0.0003 } });
    const { file, ...fields } = seen[0].body;
    expect(fields).toEqual({ model: "whisper-1", language: "en", prompt: "Graph", response_format: "json" });
    expect(file.name).toBe("audio.wav");
    expect(Buffer.from(await file.arrayBuffer()).equals(wav(2.5))).toBe(true);
  });

  test.each([
    ["whisper-1", { type: "duration", seconds: 2 }, { cost: 0.0002 }],
    ["whisper-1", { type: "duration", seconds: -5 }, { cost: 0.0003 }],
    [
      "gpt-4o-transcribe",
      { input_tokens: 110, input_token_details: { audio_tokens: 100 }, output_tokens: 20 },
      { cost: 0.000825 },
    ],
    ["gpt-4o-transcribe", undefined, { cost: 0, unreported: { calls: 1 } }],
    ["unlisted", undefined, { cost: null }],
  ])("%s with the usage %j", async (model, usage, expected) => {
    const { runtime } = await vendor({
      "POST /v1/audio/transcriptions": () => Response.json({ text: "", usage }),
    });
    const result = await runtime.run(hearing({ model: `openai/${model}` }), recording(3));
    expect(result).toMatchObject({ status: "ok", output: "", usage: expected });
  });

  test("a cap goes by the samples that a file has, and not by what its header says", async () => {
    const { runtime, seen } = await vendor();
    const capped = hearing({}, { limits: { max_cost: 0.001 } });
    const result = await runtime.run(capped, recording(11, 16_000));
    expect(result.error).toMatchObject({
      code: "budget-exceeded",
      message: expect.stringContaining("$0.00110"),
    });
    const unknown = await runtime.run(capped, new File(["#!AMR\n…"], "a.amr", { type: "audio/amr" }));
    expect(unknown.error.message).toContain("the length of this recording cannot be told");
    expect(seen).toEqual([]);
    assertOk(await runtime.run(capped, recording(10)));
  });

  test("the items of a map stop at the cap together", async () => {
    const { runtime, seen } = await vendor();
    const each = { type: "transcribe", audio: "{{ item }}", model: "openai/whisper-1" };
    const all = graph(
      { all: { type: "map", over: "{{ input.clips }}", each } },
      { input: { clips: ["media"] }, limits: { max_cost: 0.0007 } },
    );
    const result = await runtime.run(all, { clips: Array(20).fill(recording(2)) });
    expect(result).toMatchObject({ error: { code: "budget-exceeded" }, usage: { cost: 0.0006 } });
    expect(seen).toHaveLength(3);
  });

  test("what is no recording, or too long a one, is refused before it is sent", async () => {
    const { runtime, seen } = await vendor();
    const short = hearing({ max_seconds: 2 });
    const messages = [];
    for (const clip of [recording(3), new File([PNG], "cat.wav")])
      messages.push((await runtime.run(short, clip)).error.message);
    expect(messages).toEqual([
      expect.stringContaining("lasts 3.0 seconds, and max_seconds is 2"),
      expect.stringContaining("is image/png"),
    ]);
    expect(seen).toEqual([]);
  });

  test("a rate limit is waited out, a fallback takes over, and --model is for chat alone", async () => {
    const { runtime, seen } = await vendor({
      "POST /v1/audio/transcriptions": ({ body }, count) => {
        if (body.model === "whisper-1") return refusal(400);
        return count === 2 ? refusal(429) : Response.json({ text: "Late" });
      },
    });
    const fallible = hearing({ fallback_models: "openai/gpt-transcribe" });
    const result = await runtime.run(fallible, recording(2), { model: "openai/gpt-5" });
    expect(result).toMatchObject({ output: "Late", usage: { modelCalls: 2, cost: 0.00015 } });
    expect(seen.map(({ body }) => body.model)).toEqual(["whisper-1", "gpt-transcribe", "gpt-transcribe"]);
  });

  test("a transcript that the model cut off is no result", async () => {
    const usage = { input_tokens: 9000, output_tokens: 2000 };
    const { runtime } = await vendor({
      "POST /v1/audio/transcriptions": () => Response.json({ text: "…", usage }),
    });
    const result = await runtime.run(hearing({ model: "openai/gpt-4o-transcribe" }), recording(1));
    expect(result.error.code).toBe("answer-cut");
  });
});

describe("speech and pictures", () => {
  test("speech is billed by the character, and named for what its bytes are", async () => {
    const { runtime, seen } = await vendor();
    const result = await runtime.run(making("speech", "openai/tts-1", { name: "cat.mp3" }));
    expect(seen[0].body).toEqual({ model: "tts-1", input: "A cat 🐈", voice: "alloy" });
    expect(result).toMatchObject({
      output: { mediaType: "audio/wav", name: "cat.wav" },
      usage: { cost: 0.000105 },
    });
    expect((await bytesOf(runtime, result.output)).equals(wav(1))).toBe(true);
  });

  test("a credential is not spoken", async () => {
    const { runtime, seen } = await vendor();
    const key = "sk-0123456789abcdefghij";
    const say = making(
      "speech",
      "openai/tts-1",
      { prompt: "{{ input.text }}" },
      { input: { text: "string" } },
    );
    assertOk(await runtime.run(say, `It is ${key}`, { env: { SOME_API_KEY: key } }));
    expect(seen[0].body.input).not.toContain(key);
  });

  test("options cannot raise the number of pictures, and only other models than GPT's are asked for base64", async () => {
    const { runtime, seen } = await vendor();
    const models = {
      own: { model: "openai-compatible/flux", options: { n: 9, seed: 1 }, price: { per_image: 0.04 } },
    };
    const result = await runtime.run(making("image", "own", { size: "512x512" }, { models }));
    expect(result).toMatchObject({
      output: { mediaType: "image/png", name: "make.png" },
      usage: { cost: 0.04 },
    });
    await runtime.run(making("image", "openai/gpt-image-2", { format: "png" }));
    expect(seen.map(({ body }) => body)).toEqual([
      { model: "flux", prompt: "A cat 🐈", size: "512x512", seed: 1, response_format: "b64_json" },
      { model: "gpt-image-2", prompt: "A cat 🐈", output_format: "png" },
    ]);
  });

  test("a model that is billed by tokens costs what it reports, and needs a context under a cap", async () => {
    const usage = { input_tokens: 10, output_tokens: 7000 };
    const { runtime, seen } = await vendor({
      "POST /v1/images/generations": () =>
        Response.json({ data: [{ b64_json: PNG.toString("base64") }], usage }),
    });
    const open = making("image", "openai/gpt-image-2");
    expect((await runtime.run(open, {}, { limits: { max_cost: 9 } })).error.message).toContain('"context"');
    const models = { own: { model: "openai/gpt-image-2", context: 10_000 } };
    const bounded = making("image", "own", {}, { models });
    expect((await runtime.run(bounded, {}, { limits: { max_cost: 0.29 } })).error.code).toBe(
      "budget-exceeded",
    );
    expect(seen).toEqual([]);
    expect((await runtime.run(bounded, {}, { limits: { max_cost: 0.3 } })).usage.cost).toBe(0.21005);
    expect((await runtime.run(open)).usage.cost).toBe(0.21005);
  });

  test("a link to a picture is followed only to the server itself", async () => {
    const other = await vendor({ "GET /v1/a.png": () => new Response(PNG) });
    const { runtime } = await vendor({
      "POST /v1/images/generations": (_, count) =>
        Response.json({ data: [{ url: count === 1 ? "/a.png" : `${other.baseUrl}/a.png` }] }),
      "GET /a.png": () => new Response(PNG),
    });
    const draw = making("image", "openai-compatible/flux");
    expect(await bytesOf(runtime, (await runtime.run(draw)).output)).toEqual(PNG);
    expect((await runtime.run(draw)).error.message).toContain("another host");
    expect(other.seen).toEqual([]);
  });

  test.each([
    ["nothing", () => new Response("", { headers: { "content-type": "audio/mpeg" } }), "empty file"],
    ["a picture", () => new Response(PNG, { headers: { "content-type": "audio/mpeg" } }), "gave image/png"],
    [
      "a page",
      () => new Response("<h1>Log in", { headers: { "content-type": "text/html" } }),
      "Check the base URL",
    ],
    ["an error", () => Response.json({ error: { message: "No such voice" } }), "No such voice"],
  ])("%s in place of speech fails the node", async (_, answer, words) => {
    const { runtime } = await vendor({ "POST /v1/audio/speech": answer });
    expect((await runtime.run(making("speech", "openai/tts-1"))).error.message).toContain(words);
  });

  test("what OpenAI would refuse for its size is not sent", async () => {
    const fetch = () => expect.unreachable();
    const { generate, transcribe } = openai({ apiKey: "none", fetch });
    const call = { signal: new AbortController().signal };
    const refused = { code: "too-large", unbilled: true };
    const speech = { model: "tts-1", make: "speech", prompt: "a".repeat(4097) };
    await expect(generate(speech, call)).rejects.toMatchObject(refused);
    const audio = { bytes: new Uint8Array(25 * 2 ** 20 + 1), mediaType: "audio/wav" };
    await expect(transcribe({ model: "whisper-1", audio }, call)).rejects.toMatchObject(refused);
  });

  test("a namespace's budget holds, and its usage has the calls", async () => {
    const { runtime, seen } = await vendor();
    await runtime.budgets.set("acme", { maxCost: 0.1, per: "day" });
    const models = { own: { model: "openai-compatible/flux", price: { per_image: 0.04 } } };
    const draw = making("image", "own", {}, { models });
    const results = await Promise.all([1, 2, 3].map(() => runtime.run(draw, {}, { namespace: "acme" })));
    expect(results.map(({ status }) => status).sort()).toEqual(["failed", "ok", "ok"]);
    expect(seen).toHaveLength(2);
    expect(await runtime.budgets.get("acme")).toMatchObject({ spent: 0.08 });
    const unpriced = await runtime.run(making("image", "openai/new"), {}, { namespace: "acme" });
    expect(unpriced.error).toMatchObject({
      code: "unpriced-model",
      message: expect.stringContaining("per_image"),
    });
  });
});

describe("a video", () => {
  test("is waited for through an outage, and billed for its seconds and size", async () => {
    const { runtime, seen } = await vendor({
      "GET /v1/videos/ID": (_, count) =>
        count === 1 ? refusal(503) : Response.json({ status: "completed" }),
    });
    const result = await runtime.run(making("video", "openai/sora-2-pro", { seconds: 8, size: "1792x1024" }));
    expect(seen[0].body).toEqual({
      model: "sora-2-pro",
      prompt: "A cat 🐈",
      seconds: "8",
      size: "1792x1024",
    });
    expect(result).toMatchObject({ output: { name: "make.mp4" }, usage: { modelCalls: 1, cost: 4 } });
    expect(await bytesOf(runtime, result.output)).toEqual(MP4);
  });

  test("is paid for once, through a retry and a resume, within a cap that fits only one", async () => {
    const { runtime, sent } = await vendor({
      "GET /v1/videos/ID": (_, count) => (count < 3 ? refusal(401) : Response.json({ status: "completed" })),
    });
    const node = { retry: { count: 1, delay: 0 }, fallback_models: "openai/sora-2-pro" };
    const failed = await runtime.run(filming(node, { limits: { max_cost: 0.4 } }));
    expect(failed.error.message).toContain("does not pay again");
    expect(await runtime.resume(failed.id)).toMatchObject({
      status: "ok",
      usage: { modelCalls: 1, cost: 0.4 },
    });
    expect(sent("POST /v1/videos")).toHaveLength(1);
  });

  test("is collected by another runtime when the first has gone", async () => {
    const asked = new EventEmitter();
    const store = memoryStore();
    const { runtime, providers, sent } = await vendor(
      {
        "GET /v1/videos/ID": (_, count) =>
          count > 1 ? Response.json({ status: "completed" }) : new Promise(() => asked.emit("poll")),
      },
      { store },
    );
    const running = runtime.run(filming(), {}, { id: "film" }).catch(() => {});
    await once(asked, "poll");
    await runtime.close();
    await running;
    const result = await createRuntime({ providers, store }).resume("film");
    expect(result).toMatchObject({ status: "ok", usage: { cost: 0.4 } });
    expect(sent("POST /v1/videos")).toHaveLength(1);
  });

  test("is kept when only the node's set fails", async () => {
    const { runtime, seen } = await vendor();
    const node = { retry: { count: 1, delay: 0 }, set: { share: "{{ 1 / size(state.parts) }}" } };
    const state = { share: { type: "number" }, parts: { type: ["string"], default: [] } };
    const failed = await runtime.run(filming(node, { state }));
    expect(failed.status).toBe("failed");
    assertOk(await runtime.resume(failed.id, { set: { parts: ["a"] } }));
    expect(seen).toHaveLength(3);
  });

  test.each([
    [{ retry: { count: 1, delay: 0 } }, "sora-2"],
    [{ fallback_models: "openai/sora-2-pro" }, "sora-2-pro"],
  ])("that has failed is made anew with %j", async (node, second) => {
    const { runtime, sent } = await vendor({
      "GET /v1/videos/ID": ({ url }) =>
        Response.json(
          url.endsWith("v1") ? { status: "failed", error: { message: "Blocked" } } : { status: "completed" },
        ),
    });
    assertOk(await runtime.run(filming(node)));
    expect(sent("POST /v1/videos").map(({ body }) => body.model)).toEqual(["sora-2", second]);
  });

  test("whose request was lost is not asked for again, since it may have begun", async () => {
    const { runtime, seen } = await vendor({ "POST /v1/videos": () => undefined });
    const result = await runtime.run(filming());
    expect(result).toMatchObject({
      error: { code: "connection-failed" },
      usage: { unreported: { cost: 0.4 } },
    });
    expect(seen).toHaveLength(1);
  });
});

describe("before a run", () => {
  const problems = async (source) => {
    const error = await load(source).then(
      () => undefined,
      (thrown) => thrown,
    );
    return error?.diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message);
  };
  const capped = { limits: { max_cost: 1 } };

  test.each([
    [hearing({ audio: "talk.wav" }), "takes media, not a path"],
    [hearing({}, { input: { clip: "string" } }), '"audio"'],
    [hearing({ next: { a: [], b: [] } }), "add a gate"],
    [hearing({ model: "openai/gpt-5" }, capped), "{ per_second }"],
    [hearing({ model: "openai/gpt-4o-transcribe" }, capped), 'give it a "context"'],
    [making("image", "openai/tts-1", {}, capped), "{ per_image }"],
    [making("image", "any/one", { voice: "ash" }), '"voice" is for speech'],
    [making("speech", "any/one", { format: "png" }), "The formats of speech"],
    [filming({ size: "1920x1080" }, capped), "has no price"],
    [
      making("image", "m", {}, { models: { m: { model: "a/b", price: { input: 1 } } } }),
      'needs "output" too',
    ],
    [
      graph(
        { ask: { type: "agent", prompt: "Hi", model: "m" } },
        { ...capped, models: { m: { model: "a/b", price: { per_second: 1 } } } },
      ),
      "{ input, output }",
    ],
  ])("mistake %# is reported once", async (source, words) => {
    expect(await problems(source)).toEqual([expect.stringContaining(words)]);
  });

  test.each([
    [hearing({ max_seconds: 59 }), 0.006],
    [hearing(), null],
    [hearing({}, capped), 1],
    [
      making(
        "speech",
        "openai/tts-1",
        { prompt: "{{ input.a }}", max_chars: 100 },
        { input: { a: "string" } },
      ),
      0.0015,
    ],
    [filming({ seconds: 8, retry: 1, fallback_models: "openai/sora-2-pro" }), 6.4],
  ])("the bound of graph %# is %s", async (source, cost) => {
    expect(bounds((await load(source)).plan).noneLost.cost).toBe(cost);
  });
});

describe("with no model", () => {
  const talk = graph(
    {
      hear: { type: "transcribe", audio: "{{ input.clip }}", model: "openai/whisper-1", next: "say" },
      say: { type: "generate", make: "speech", prompt: "{{ previous }}", model: "openai/tts-1" },
    },
    { input: { clip: "media" } },
  );

  test("a mock answers, fails and meets a cap as a model would", async () => {
    const { runtime, seen } = await vendor();
    const mock = { hear: "Ten chars.", say: [{ $error: "Hoarse" }, "data:audio/pcm;base64,AAAA"] };
    const failed = await runtime.run(talk, recording(2), { mock });
    expect(failed).toMatchObject({ error: { message: "Hoarse" }, results: { hear: "Ten chars." } });
    expect((await runtime.resume(failed.id)).output).toMatchObject({ mediaType: "audio/pcm", size: 3 });
    const within = (max_cost) =>
      runtime.run(talk, recording(2), { mock: { hear: "Ten chars." }, limits: { max_cost } });
    expect((await within(0.00035)).status).toBe("ok");
    expect((await within(0.00034)).error).toMatchObject({ code: "budget-exceeded", node: "say" });
    expect(seen).toEqual([]);
  });

  test("a dry run goes past code that would have given the recording", async () => {
    const { runtime, seen } = await vendor();
    for (const output of [undefined, { clip: "media" }]) {
      const nodes = {
        record: { type: "command", command: ["arecord"], output, next: "hear" },
        hear: { type: "transcribe", audio: "{{ previous.clip }}", model: "openai/whisper-1" },
      };
      if (!output) nodes.record = { type: "code", next: "hear" };
      expect(await runtime.run(graph(nodes), {}, { dryRun: true })).toMatchObject({ output: "(hear)" });
    }
    expect(seen).toEqual([]);
  });

  test("a fork keeps the file that was paid for", async () => {
    const { runtime, sent } = await vendor();
    const say = { ...talk.nodes.say, prompt: "Hi", next: "hear" };
    const first = await runtime.run(graph({ say, hear: { type: "transcribe", model: "openai/whisper-1" } }));
    const fork = await runtime.fork(first.id, { from: "hear" });
    expect(fork).toMatchObject({ output: "Hello there.", usage: { cost: 0.0001 } });
    expect(sent("speech")).toHaveLength(1);
  });

  test("a provider is asked only for what it has", async () => {
    class Ear {
      apiVersion = 1;
      name = "ear";
      #words = "Heard";
      async transcribe() {
        return { text: this.#words };
      }
    }
    const runtime = createRuntime({ providers: [new Ear()] });
    expect((await runtime.run(hearing({ model: "ear/a" }), recording(1))).output).toBe("Heard");
    for (const other of [
      making("image", "ear/a"),
      graph({ ask: { type: "agent", prompt: "Hi", model: "ear/a" } }),
    ])
      expect((await runtime.run(other)).error.code).toBe("unsupported");
  });
});
