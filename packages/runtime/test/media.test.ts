import { chmodSync, existsSync } from "node:fs";
import { dirname } from "node:path";
import { assertOk, createRuntime, defineGraph, load } from "@graph/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { calls, folder, graph, onTestModel, provider, tool } from "./support.ts";

const PNG = "\x89PNG\r\n\x1a\n";
const bytesOf = (text) => Buffer.from(text, "latin1");
const picture = (content = "cat", name = "cat.png") => new File([bytesOf(PNG + content)], name);
const textOf = async (blob) => Buffer.from(await blob.arrayBuffer()).toString("latin1");
const unknown = { code: "unknown-media" };

const echo = graph(
  { echo: { type: "transform", value: "{{ input.photo }}" } },
  { input: { photo: "media" } },
);

test("a file goes in as a Blob, a data: URL or a stored value, and code reads it and makes another", async () => {
  const runtime = createRuntime({
    handlers: {
      reverse: async (_, { input, media }) => {
        const bytes = new Uint8Array(await (await media.get(input.photo)).arrayBuffer());
        return media.put(new Blob([bytes.slice(8).reverse()]), { name: "back.txt" });
      },
    },
  });
  const reverse = graph({ reverse: { type: "code" } }, { input: { photo: "media" } });
  const url = `data:image/png;base64,${btoa(`${PNG}cat`)}`;
  const stored = await runtime.media.put(picture());
  expect(stored).toEqual({ id: expect.any(String), mediaType: "image/png", name: "cat.png", size: 11 });
  for (const photo of [picture(), url, stored]) {
    for (const input of [photo, { photo }]) {
      const result = await runtime.run(reverse, input);
      assertOk(result);
      expect(result.output).toMatchObject({ mediaType: "text/plain", name: "back.txt", size: 3 });
      expect(await textOf(await runtime.media.get(result.output))).toBe("tac");
      const [start] = await runtime.events(result.id);
      expect(start.input.photo.id).toBe(stored.id);
    }
  }
});

test("the bytes go with the last run that has them", async () => {
  const runtime = createRuntime();
  const { output } = await runtime.run(echo, picture());
  await runtime.run(
    graph({ keep: { type: "transform", value: "1" } }, { name: "other", input: { any: "any" } }),
    {
      any: [output],
    },
  );
  await runtime.prune({ graph: "test" });
  expect(await textOf(await runtime.media.get(output.id))).toBe(`${PNG}cat`);
  await runtime.prune();
  await expect(runtime.media.get(output)).rejects.toMatchObject(unknown);
});

const forged = { id: `media_${"a".repeat(32)}`, mediaType: "image/png", name: "a.png", size: 1 };
const dataOf = (content) => btoa(PNG + content);
const read = { read: async (args, { media }) => textOf(await media.get(args.file)) };
const reader = (file) => ({ type: "code", with: { file } });

describe("taking files in", () => {
  test.for([
    ["a PNG named .JPG", PNG, "a.JPG", "image/jpeg", "image/png"],
    ["a WAV with no name or type", "RIFF\0\0\0\0WAVEfmt ", "", "", "audio/wav"],
    ["an ending in upper case", "a,b", "TABLE.CSV", "application/octet-stream", "text/csv"],
    ["a recording in a container", "\x1aE\xdf\xa3webm", "", "audio/webm;codecs=opus", "audio/webm"],
    ["sound alone in a .webm", "\x1aE\xdf\xa3webm A_OPUS", "a.webm", "", "audio/webm"],
    ["a film in a .webm", "\x1aE\xdf\xa3webm V_VP9 A_OPUS", "a.webm", "", "video/webm"],
    ["text that begins like an MP3", "ID3 tags are", "notes", "", "text/plain"],
    ["unknown bytes", "\0\x01\xfe", "a.xyz", "", "application/octet-stream"],
    ["a type that is none", "\0", "", "png; x=y", "application/octet-stream"],
    ["an empty file", "", "a.md", "", "text/markdown"],
  ])("the type of %s", async ([, content, name, type, mediaType]) => {
    const media = await createRuntime().media.put(new File([bytesOf(content)], name, { type }));
    expect(media.mediaType).toBe(mediaType);
  });

  test.for([
    ["../../x.png", "x.png"],
    ["C:\\a\\b.png", "b.png"],
    ["..", "image.png"],
    ["a\n\x1b\u202eb.png", "ab.png"],
    [`${"é".repeat(300)}.png`, `${"é".repeat(98)}.png`],
  ])("the name %j", async ([name, expected]) => {
    expect((await createRuntime().media.put(picture(), { name })).name).toBe(expected);
  });

  test("lists, nested, optional and alternative fields take files, and other fields keep their text", async () => {
    const input = {
      photos: ["media"],
      pages: [{ scan: "media", "note?": "media" }],
      "cover?": "media",
      either: { type: ["media", "string"] },
      or: { type: ["media", "string"] },
      text: "string",
    };
    const url = "data:text/plain;name=a%20b.txt,h%C3%A9";
    const { output } = await createRuntime().run(
      graph({ all: { type: "transform", value: "{{ input }}" } }, { input }),
      { photos: picture("1"), pages: [{ scan: url, note: null }], either: picture(), or: "a.png", text: url },
    );
    const id = expect.any(String);
    expect(output).toEqual({
      photos: [{ id, mediaType: "image/png", name: "cat.png", size: 9 }],
      pages: [{ scan: { id, mediaType: "text/plain", name: "a b.txt", size: 3 } }],
      either: { id, mediaType: "image/png", name: "cat.png", size: 11 },
      or: "a.png",
      text: url,
    });
  });

  test.for([
    ["a path", "package.json", /"photo" must be media.*No path is read/],
    ["an address", "https://example.com/a.png", /no address is fetched/],
    ["bytes", Buffer.from("a"), /not bare bytes/],
    ["a broken data: URL", "data:image/png;base64,@", /malformed/],
    ["an unknown id", forged, /no media "media_a+" in this namespace/],
    ["another object", { id: "x" }, /must be media/],
  ])("%s is refused, and starts no run", async ([, photo, message]) => {
    const runtime = createRuntime();
    await expect(runtime.run(echo, { photo })).rejects.toMatchObject({
      code: "invalid-input",
      message: expect.stringMatching(message),
    });
    expect(await runtime.list()).toEqual([]);
  });

  test("a value cannot lie about its bytes, and another namespace's is as unknown as any", async () => {
    const runtime = createRuntime({ handlers: read });
    const photo = await runtime.media.put(picture(), { namespace: "a" });
    for (const lie of [{ size: 1 }, { mediaType: "audio/wav" }])
      await expect(runtime.run(echo, { ...photo, ...lie }, { namespace: "a" })).rejects.toThrow(
        "another type",
      );
    await expect(runtime.run(echo, photo, { namespace: "b" })).rejects.toThrow("no media");
    await expect(runtime.run(echo, photo, { namespace: "b", mock: {} })).rejects.toThrow("no media");
    await expect(runtime.media.get(photo)).rejects.toMatchObject(unknown);
    const sneak = graph({ read: reader("{{ input.any }}") }, { input: { any: "any" } });
    expect((await runtime.run(sneak, { any: photo }, { namespace: "b" })).error).toMatchObject(unknown);
    expect((await runtime.run(sneak, { any: photo }, { namespace: "a" })).output).toBe(`${PNG}cat`);
  });

  test("a file past the limit is refused unread, and a refused input stores nothing", async () => {
    const runtime = createRuntime();
    const huge = new Blob(Array(101).fill(new Blob([new Uint8Array(2 ** 20)])));
    const reading = vi.spyOn(huge, "arrayBuffer");
    await expect(runtime.run(echo, huge)).rejects.toMatchObject({ code: "too-large" });
    expect(reading).not.toHaveBeenCalled();
    await expect(runtime.run(echo, { photo: picture(), stray: 1 })).rejects.toThrow("stray");
    await expect(runtime.media.get(await createRuntime().media.put(picture()))).rejects.toMatchObject(
      unknown,
    );
  });

  test("the same file is the same request, and another is not", async () => {
    const runtime = createRuntime();
    const options = { id: "once", idempotent: true };
    const { output } = await runtime.run(echo, picture(), options);
    expect((await runtime.run(echo, picture(), options)).output).toEqual(output);
    await expect(runtime.run(echo, picture("dog"), options)).rejects.toMatchObject({ code: "run-exists" });
  });

  test("an answer, a write to the state and a signal take files", async () => {
    const runtime = createRuntime({ handlers: read });
    const asking = graph(
      {
        ask: { type: "human", prompt: "?", form: { scan: "media" }, next: "wait" },
        wait: { type: "receive", signal: "clip", output: { clip: "media" }, next: "all" },
        all: { type: "transform", value: "{{ [results.ask.scan, results.wait.clip] + state.kept }}" },
      },
      { state: { kept: { type: ["media"], reduce: "append" } } },
    );
    const { id } = await runtime.run(asking, "go");
    await expect(runtime.resume(id, { answer: forged })).rejects.toMatchObject({ code: "invalid-answer" });
    await runtime.resume(id, { answer: picture("1"), set: { kept: picture("3") } });
    await expect(runtime.send(id, "clip", { clip: forged })).rejects.toMatchObject({
      code: "invalid-signal",
    });
    // Larger than a signal's data may be.
    const long = "2".repeat(300_000);
    await runtime.send(id, "clip", { clip: `data:image/png;base64,${dataOf(long)}` });
    const { output } = await runtime.resume(id);
    const texts = await Promise.all(output.map(async (media) => textOf(await runtime.media.get(media))));
    expect(texts).toEqual(["1", long, "3"].map((each) => PNG + each));
  });

  test("a schema in code marks media by its format", async () => {
    const fields = { id: z.string(), mediaType: z.string(), name: z.string(), size: z.number() };
    const defined = defineGraph({
      input: z.object({ photo: z.object(fields).meta({ format: "media" }) }),
      nodes: {
        size: { type: "code", run: async (_, { input, media }) => (await media.get(input.photo)).size },
      },
    });
    expect((await createRuntime().run(defined, { photo: picture() })).output).toBe(11);
  });
});

describe("keeping and removing", () => {
  test("an upload that no run takes goes after a day", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const runtime = createRuntime();
    const [unused, used] = [await runtime.media.put(picture("1")), await runtime.media.put(picture("2"))];
    await runtime.run(echo, used);
    await runtime.prune({ before: 0 });
    await runtime.media.get(unused);
    vi.setSystemTime(Date.now() + 24 * 3_600_000);
    await runtime.prune({ before: 0 });
    await expect(runtime.media.get(unused)).rejects.toMatchObject(unknown);
    expect((await runtime.media.get(used)).size).toBe(9);
  });

  test("a host removes such an upload with no other call", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const runtime = createRuntime();
    const [unused, used] = [await runtime.media.put(picture("1")), await runtime.media.put(picture("2"))];
    await runtime.run(echo, used);
    const host = runtime.host({ sweepSeconds: 0.02 });
    onTestFinished(() => host.close());
    vi.setSystemTime(Date.now() + 24 * 3_600_000);
    await expect.poll(() => runtime.media.get(unused).catch((error) => error)).toMatchObject(unknown);
    expect((await runtime.media.get(used)).size).toBe(9);
  });

  test("a thread and a memory keep theirs when the runs are pruned, and lose them when they are erased", async () => {
    const runtime = createRuntime({ handlers: read });
    const album = graph(
      {
        add: {
          type: "transform",
          value: "{{ input.photo }}",
          set: { photos: "{{ input.photo }}" },
          next: "other",
        },
        other: { type: "transform", value: "{{ input.other }}", remember: { key: "last" }, next: "read" },
        read: reader("{{ state.photos[0] }}"),
      },
      {
        input: { photo: "media", other: "media" },
        state: { photos: { type: ["media"], reduce: "append", scope: "thread" } },
      },
    );
    const turn = (at) =>
      runtime.run(album, { photo: picture(at), other: picture(`o${at}`) }, { thread: "t" });
    const { state } = await turn("1");
    await runtime.prune();
    expect((await turn("2")).output).toBe(`${PNG}1`);
    await runtime.prune();
    const [replaced, last] = await Promise.all(
      ["o1", "o2"].map((at) => createRuntime().media.put(picture(at))),
    );
    await expect(runtime.media.get(replaced)).rejects.toMatchObject(unknown);
    expect((await runtime.media.get(last)).size).toBe(10);
    await runtime.erase({ namespace: "default", thread: "t" });
    for (const media of [state.photos[0], last])
      await expect(runtime.media.get(media)).rejects.toMatchObject(unknown);
  });

  test.for([[undefined], [{}]])("a fork outlasts its original, with the mock script %j", async ([mock]) => {
    const handlers = { ...read, make: (_, { media }) => media.put(picture("made")) };
    const runtime = createRuntime({ handlers });
    const two = graph({
      make: { type: "code", next: "ask" },
      ask: { type: "human", prompt: "?", next: "read" },
      read: reader("{{ results.make }}"),
    });
    const { id } = await runtime.run(two, "go");
    await runtime.cancel(id);
    const other = createRuntime({ handlers, store: runtime.engine.store, mock });
    const fork = await other.fork(id, { from: "ask" });
    expect(await runtime.prune()).toEqual([id]);
    expect((await other.resume(fork.id, { answer: {} })).output).toBe(`${PNG}made`);
  });

  test("a retry keeps what a step has stored", async () => {
    const [made, seen] = [vi.fn(() => picture("once")), []];
    const make = async (_, { media, step }) => {
      const photo = await step("draw", () => media.put(made()));
      if (seen.push(await textOf(await media.get(photo))) === 1) throw new Error("Not yet");
      return { photo };
    };
    const nodes = {
      make: { type: "code", output: { photo: "media" }, retry: { count: 1, delay: "1ms" } },
    };
    assertOk(await createRuntime({ handlers: { make } }).run(graph(nodes), "go"));
    expect([made.mock.calls.length, seen]).toEqual([1, [`${PNG}once`, `${PNG}once`]]);
  });

  test.for([
    [picture(), /store it with media.put/],
    ["cat.png", /"photo" must be a media value, as media.put\(\) gives, but is/],
  ])("code that gives %s for media is told what to do", async ([photo, message]) => {
    const runtime = createRuntime({ handlers: { make: () => ({ photo }) } });
    const { error } = await runtime.run(graph({ make: { type: "code", output: { photo: "media" } } }), "go");
    expect(error.message).toMatch(message);
  });
});

test("a map hands each file to a child, whose gate routes on its type", async () => {
  const each = {
    type: "graph",
    with: { file: "{{ item }}" },
    nodes: {
      kind: {
        type: "gate",
        rules: [{ if: "input.file.mediaType.startsWith('image/')", choice: "image" }],
        default: "other",
        next: { image: "read", other: "name" },
      },
      read: { ...reader("{{ input.file }}"), next: "bytes" },
      bytes: { type: "output", value: "{{ results.read }}" },
      name: { type: "output", value: "{{ input.file.name }}" },
    },
  };
  const all = graph(
    { all: { type: "map", over: "{{ input.files }}", each } },
    { input: { files: ["media"] } },
  );
  const result = await createRuntime({ handlers: read }).run(all, [picture(), new File(["a"], "a.txt")]);
  expect(result.output).toEqual([`${PNG}cat`, "a.txt"]);
});

describe("models", () => {
  const look = (keys = {}, rest = {}) =>
    graph(
      { look: { type: "agent", prompt: "Look.", attach: "{{ input.files }}", ...keys } },
      { ...onTestModel, input: { files: ["media"] }, ...rest },
    );
  const withHistory = look({ history: "chat" }, { state: { chat: { reduce: "messages", scope: "thread" } } });

  test("a request has the bytes, a text file is in the prompt, and the journal has neither's base64", async () => {
    const model = provider(["A cat."]);
    const runtime = createRuntime({ providers: [model] });
    const content = "\xfe".repeat(50_000);
    const { id } = await runtime.run(look(), [picture(content), new File(["a,b"], "a.csv")]);
    expect(model.requests[0].messages).toEqual([
      {
        role: "user",
        content: "Look.\n\n## a.csv\n\na,b",
        attachments: [{ mediaType: "image/png", name: "cat.png", data: dataOf(content) }],
      },
    ]);
    expect(JSON.stringify(await runtime.events(id)).length).toBeLessThan(5000);
  });

  test("a later turn sends an earlier one's picture after a prune, until there is no room", async () => {
    const model = provider(["Yes."]);
    const runtime = createRuntime({ providers: [model] });
    for (const files of [[picture("1")], [picture("2".repeat(9_000_000), "big.png")], [picture("3")]]) {
      assertOk(await runtime.run(withHistory, files, { thread: "t" }));
      await runtime.prune();
    }
    expect(model.requests[1].messages[0].attachments[0].data).toBe(dataOf("1"));
    const asked = model.requests[2].messages.filter(({ role }) => role === "user");
    expect(asked.map(({ content, attachments }) => [content, attachments?.[0].data])).toEqual([
      ["Look.", dataOf("1")],
      ["Look.\n\n[big.png is left out to save room.]", undefined],
      ["Look.", dataOf("3")],
    ]);
  });

  test("a cap counts the bytes that are sent, and a file that is too large or unknown is not sent", async () => {
    const model = provider(["Yes."]);
    const runtime = createRuntime({ providers: [model] });
    const sound = (length) => new File([new Uint8Array(length)], "a.wav");
    const capped = look({ max_tokens: 10 }, { limits: { max_tokens: 200_000 } });
    expect((await runtime.run(capped, [sound(500_000)])).error.code).toBe("budget-exceeded");
    expect((await runtime.run(look(), [sound(21 * 2 ** 20)])).error.code).toBe("too-large");
    const unchecked = look({}, { input: { files: "any" } });
    expect((await runtime.run(unchecked, { files: forged })).error).toMatchObject(unknown);
    expect(model.requests).toEqual([]);
    assertOk(await runtime.run(capped, [sound(500)]));
  });

  test("a short sound fits a small context, and a tool's schema may have null keywords", async () => {
    const model = provider([calls(["note"]), "Yes."]);
    const tools = [tool("note", () => "Noted.", { type: "object", properties: null })];
    const small = look({ max_context_tokens: 1000, tools: "note" }, { tools: { note: {} } });
    assertOk(await createRuntime({ providers: [model], tools }).run(small, [new File(["\0"], "a.wav")]));
    expect(model.requests[1].messages[0].attachments).toEqual([
      { mediaType: "audio/wav", name: "a.wav", data: "AA==" },
    ]);
  });

  test("a model hands media to a tool, is told of a forged one, and sees what the tool shows", async () => {
    const flip = tool("flip", async ({ photo }, { media, show }) => {
      const flipped = await media.put(picture(`${photo.size} flipped`));
      show("Done.", [flipped]);
      return flipped;
    });
    const model = provider((request, _, position) => {
      const { id } = JSON.parse(request.messages[0].content);
      return [calls(["flip", { photo: forged }]), calls(["flip", { photo: { id } }]), "Done."][position];
    });
    const editing = graph(
      { edit: { type: "agent", prompt: "{{ input.photo }}", tools: "flip" } },
      { ...onTestModel, input: { photo: "media" }, tools: { flip: { input: { photo: "media" } } } },
    );
    assertOk(await createRuntime({ providers: [model], tools: [flip] }).run(editing, picture()));
    const { tools, messages } = model.requests[2];
    expect(tools[0].input.properties.photo).not.toHaveProperty("format");
    expect(messages.filter(({ role }) => role === "tool")).toMatchObject([
      { isError: true, content: expect.stringContaining("no media") },
      { content: "Done.", attachments: [{ data: dataOf("11 flipped") }] },
    ]);
  });

  test("code puts media in a message, and no model can be asked for any", async () => {
    const model = provider(["A cat."]);
    const ask = async (_, { input, model }) => {
      await model([{ role: "user", content: [{ type: "text", text: "Look." }, input.photo] }]);
      return model({ prompt: "Draw.", output: { photo: "media" } });
    };
    const asking = graph(
      { ask: { type: "code", max_turns: 2 } },
      { ...onTestModel, input: { photo: "media" } },
    );
    const { error } = await createRuntime({ providers: [model], handlers: { ask } }).run(asking, picture());
    expect(model.requests.map(({ messages }) => messages[0].attachments[0].data)).toEqual([dataOf("cat")]);
    expect(error.message).toContain("cannot hold media");
    await expect(load(look({ output: { "pages?": [{ scan: "media" }] } }))).rejects.toThrow(
      '"pages" cannot hold media',
    );
  });
});

describe("programs", () => {
  const command = (keys) => graph({ run: { type: "command", ...keys } }, { input: { files: ["media"] } });
  const files = [picture("1", "a $(b).txt"), picture("2")];

  test("a command gets paths, which are safe in a shell and go when it ends", async () => {
    const script = 'echo {{ input.files[0] }}; cat "$@" "$ONE" - | wc -c';
    const { output } = await createRuntime().run(
      command({
        command: ["sh", "-c", script, "sh", "{{ input.files }}"],
        env: { ONE: "{{ input.files[1] }}" },
        stdin: "{{ input.files[0] }}",
      }),
      files,
    );
    const [path, count] = output.stdout.split("\n");
    expect([path, Number(count)]).toEqual([expect.stringMatching(/a___b_\.txt\.png$/), 36]);
    expect(existsSync(dirname(path))).toBe(false);
  });

  test("a command gives a file by printing it, or by naming one in its own folder", async () => {
    const runtime = createRuntime();
    const printing = (words) => runtime.run(command({ command: words, output: "media" }), files);
    const { output } = await printing(["cat", "{{ input.files[1] }}"]);
    expect([output.name, await textOf(await runtime.media.get(output))]).toEqual(["image.png", `${PNG}2`]);
    expect((await printing(["true"])).error.message).toContain("printed nothing");
    expect((await printing(["sh", "-c", "echo why >&2; exit 3"])).error.message).toContain("why");

    const outside = folder({ "own.txt": "private" })("own.txt");
    const naming = (name) => {
      const script = `cd "$GRAPH_MEDIA_DIR"; echo made > a.txt; ln -s "${outside}" link; echo '{"made":["${name}"]}'`;
      return runtime.run(command({ command: ["sh", "-c", script], output: { made: ["media"] } }), files);
    };
    expect(await textOf(await runtime.media.get((await naming("a.txt")).output.made[0]))).toBe("made\n");
    for (const name of [outside, "link", "none"])
      expect((await naming(name)).error.message).toContain('"made.0" must name a file in $GRAPH_MEDIA_DIR');
  });

  test("an executable tool finds a path in each media value, and leaves files in its folder", async () => {
    const program = `#!/bin/sh
      [ "$1" = --describe ] && exec echo '{"name":"copy","gives_media":true}'
      cp "$(sed 's/.*"path":"\\([^"]*\\)".*/\\1/')" "$GRAPH_MEDIA_DIR/copy.png"; echo Copied.`;
    const path = folder({ copy: program })("copy");
    chmodSync(path, 0o755);
    const copying = graph(
      { copy: { type: "tool", tool: "copy", with: { photo: "{{ input.photo }}" } } },
      { input: { photo: "media" }, tools: { copy: { command: path } } },
    );
    const runtime = createRuntime();
    const photo = await runtime.media.put(picture());
    const { output } = await runtime.run(copying, photo);
    expect(output).toEqual({ text: "Copied.", files: [{ ...photo, name: "copy.png" }] });
  });
});

test("a dry run makes up a picture that can be read, and a mock script gives files as data: URLs", async () => {
  const drawing = graph(
    {
      draw: { type: "command", command: ["false"], output: "media", next: "look" },
      look: { type: "agent", prompt: "Look.", attach: "{{ results.draw }}", next: "end" },
      end: { type: "output", value: "{{ results.draw }}" },
    },
    onTestModel,
  );
  const runtime = createRuntime();
  const dry = await runtime.run(drawing, "go", { dryRun: true });
  const made = await runtime.media.put(await runtime.media.get(dry.output));
  expect(made).toMatchObject({ mediaType: "image/png", size: dry.output.size });
  const mock = { draw: [`data:image/png;base64,${dataOf("mock")}`] };
  const { output } = await runtime.run(drawing, "go", { mock });
  expect(await textOf(await runtime.media.get(output))).toBe(`${PNG}mock`);
  await runtime.erase({ namespace: "default" });
  for (const media of [output, made]) await expect(runtime.media.get(media)).rejects.toMatchObject(unknown);
});
