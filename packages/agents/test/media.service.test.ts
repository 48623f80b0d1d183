import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { loadConfig } from "@graph/agents";
import { allProviders } from "@graph/providers";
import { createRuntime, memoryStore } from "@graph/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { strictServer } from "../../providers/test/strict/server.ts";
import { gate, MediaServer, ogg, png, wav, wordsIn } from "./media-server.ts";
import { echo, eventually, GUARDED, GUARDED_FILES, Home, said } from "./support.ts";

const ROUTE = { route: { audio: "ears", image: "eyes" } };
const SPEAKS = { model: "talker", answer_in: { speech: "voice" } };
const THREE = ["One is here.", "Two is here.", "Three is here."];

async function configured(agents: Record<string, object>, files = {}) {
  const [home, media] = [new Home(files), await new MediaServer().start()];
  home.server = await strictServer(echo);
  home.configure(agents, { models: media.models });
  const store = memoryStore();
  const start = () =>
    home.start({ runtime: { store: Object.assign(store, { close() {} }), providers: allProviders() } });
  const words = (name: string) => wordsIn(readFileSync(home.at(name)));
  const visible = (folder = "a/out") => home.names(folder).filter((name) => !name.startsWith("."));
  const spoken = () => visible().flatMap((name) => (name.endsWith(".wav") ? words(`a/out/${name}`) : []));
  const texts = (folder = "a/out") =>
    visible(folder).flatMap((name) => (name.endsWith(".txt") ? home.read(`${folder}/${name}`) : []));
  const answered = (expected: unknown[], folder?: string) =>
    eventually(() => expect(texts(folder), home.log.join("\n")).toEqual(expected));
  return { home, media, store, start, words, visible, spoken, texts, answered };
}

async function started(agents: Record<string, object>, files = {}) {
  const all = await configured(agents, files);
  await all.start();
  return all;
}

describe("route", () => {
  test("each file is read once, whatever the turns and restarts, and all are one conversation", async () => {
    const { home, media, store, start } = await started({ a: ROUTE });
    home.write("a/in/1.wav", wav("What is it?"));
    await home.outputs(1);
    home.write("a/in/2.png", png("a cat"));
    await home.outputs(2);
    await home.leader.close();
    await start();
    home.write("a/in/3.txt", "Thanks");
    await home.outputs(3);
    expect(said(home.chats[2]).filter((line) => line.startsWith("user"))).toEqual([
      "user: What is it?",
      "user: [Picture 2.png: It shows a cat.]",
      "user: Thanks",
    ]);
    expect(media.asked).toMatchObject({ transcribe: ["What is it?"], describe: ["a cat"] });
    expect(await store.list({})).toHaveLength(5);
  });

  test("a text goes with its file, and an edited file is read again", async () => {
    const { home, media } = await started({ a: ROUTE });
    for (const [at, words] of ["first", "second", "first"].entries()) {
      home.write("a/in/1.wav", wav(words));
      await home.outputs(at + 1);
    }
    rmSync(home.at("a/in/1.wav"));
    await home.run();
    home.write("a/in/2.wav", wav("first"));
    await home.outputs(5);
    expect(media.asked.transcribe).toEqual(["first", "second", "first", "first"]);
  });

  test("settings reach the models as they are written, and a history from before the route is read", async () => {
    const route = {
      audio: { model: "ears", language: "de", prompt: "{{ Graph }}" },
      image: { model: "eyes", prompt: "Count." },
    };
    const { home, media, start } = await configured({ a: { route } });
    home.write("a/in/1.wav", wav("Hallo"), 60);
    home.write("a/in/2.png", png("two"), 50);
    home.write("a/out/old.txt", "Earlier", 40);
    await start();
    await home.run();
    expect(said(home.chats[0]).join("\n")).toMatch(/Hallo.*It shows two.*Earlier/s);
    expect(media.bodies[0]).toMatchObject({ model: "ears", language: "de", prompt: "{{ Graph }}" });
    expect(JSON.stringify(media.bodies[1])).toContain("Count.");
  });

  test("silence starts no turn, interrupts none, and is not in the history", async () => {
    const { home, media, answered } = await started({ a: { ...ROUTE, model: "talker" } });
    const held = gate();
    media.chat = (last) => ["re ", held, last];
    home.write("a/in/1.wav", wav(" [BLANK_AUDIO] "));
    await home.logs(/No speech was heard in ".*1\.wav"/);
    home.write("a/in/2.wav", wav("Hello"));
    await eventually(() => expect(media.asked.chat).toHaveLength(1));
    home.write("a/in/3.wav", wav("..."));
    await eventually(() => expect(media.asked.transcribe).toHaveLength(3));
    held.open();
    await home.logs(/No speech was heard in ".*3\.wav"/);
    await answered(["re Hello"]);
    await home.run();
    expect(media.bodies.at(-1).messages.map(({ content }) => content)).toEqual(["Hello", "re Hello", "go"]);
    expect([media.asked.chat, media.asked.transcribe.length]).toEqual([["Hello", "go"], 3]);
  });

  test.each([
    ["transcribe", 400, wav],
    ["transcribe", 500, wav],
    ["transcribe", 0, wav],
    ["describe", 400, png],
    ["describe", 500, png],
  ])("a file that the model cannot %s (%i) is set aside", async (_, status, make) => {
    const { home, media, answered } = await started({ a: ROUTE });
    const ending = make === wav ? "wav" : "png";
    media.before = (_, words) => words === "BAD" && status;
    home.write(`a/in/1.${ending}`, make("BAD"));
    home.write("a/in/2.txt", "next");
    await answered(["re next"]);
    expect((await home.status())?.setAside).toMatchObject([
      { path: home.at(`a/in/1.${ending}`), problem: expect.stringContaining("route.") },
    ]);
    media.before = () => {};
    await home.ask({ Retry: { agent: "a" } });
    await answered(["re next", expect.stringContaining("BAD")]);
  });

  test.each([0, 400, 401, 503])("a transcriber that fails on all (%i) sets nothing aside", async (status) => {
    const { home, media, store, answered } = await started({ a: ROUTE });
    media.before = () => status;
    home.write("a/in/1.wav", wav("one"));
    await home.becomes({ state: "failed", pending: 1, setAside: [] });
    expect((await home.status())?.problem).toContain("route.audio");
    media.before = () => {};
    home.write("a/in/2.txt", "two");
    await home.becomes({ state: "idle", pending: 0, setAside: [] });
    await answered(["re two"]);
    expect(said(home.chats[0]).join()).toMatch(/one.*two/s);
    expect(await store.list({ status: "failed" })).toEqual([]);
  });

  test("a chat's files are routed once too", async () => {
    const { home, media } = await started({ a: ROUTE, deaf: {} });
    const note = (words: string) => ({
      role: "user",
      content: "",
      media: [`data:audio/ogg;base64,${ogg(words).toString("base64")}`],
    });
    const chat = (steps: object[], model = "a") =>
      home.ask({ SessionChat: { session_id: "s", model, steps } });
    expect((await chat([note("one")])).text).toBe("re one");
    await chat([...(await home.ask({ SessionSteps: { session_id: "s" } })), note("two")]);
    expect(said(home.chats[1])).toEqual(["user: one", "assistant: re one", "user: two"]);
    expect(media.asked.transcribe).toEqual(["one", "two"]);
    await expect(chat([note(" ")])).rejects.toThrow("No speech was heard");
    await expect(chat([note("one")], "deaf")).rejects.toThrow("route: { audio: MODEL }");
  });

  test("a model that is missing, or cannot do the job, is named with its line", async () => {
    const home = new Home({
      "config.yaml": `models:
  ears: { provider: { type: anthropic, model: any } }
agents:
  a:
    model: ears
    route: { audio: ears, image: eras }
`,
    });
    const failure = await loadConfig("config.yaml", home.path).catch(({ message }) => message);
    expect(failure).toMatch(/config\.yaml:6:.*"ears" cannot transcribe/s);
    expect(failure).toContain('Did you mean "ears"?');
  });
});

describe("speech", () => {
  test("a sentence is spoken while the text still comes, and neither agent takes the speech for a message", async () => {
    const { home, media, start, visible, spoken, texts, answered } = await started({
      a: { ...SPEAKS, ...ROUTE },
      b: { ...ROUTE, inputs: ["a/out"] },
    });
    const held = gate();
    const many = Array.from({ length: 11 }, (_, at) => `Line ${at} is here.`);
    media.chat = () => ["**Dr. Who** is here. Li", held, many.join(" ").slice(2)];
    home.write("a/in/1.txt", "go");
    await eventually(() => expect(spoken()).toEqual(["Dr. Who is here."]));
    expect(texts()).toEqual([]);
    held.open();
    const whole = `**Dr. Who** is here. ${many.join(" ")}`;
    await answered([`re ${whole}`], "b/out");
    expect(spoken()).toEqual(["Dr. Who is here.", ...many]);
    expect(visible()[0]).toBe(visible().at(-1)?.replace(".txt", "-0001.wav"));

    await home.leader.close();
    await start();
    media.chat = () => ["Fine."];
    await home.run();
    await answered([`re ${whole}`, "re Fine."], "b/out");
    expect(media.bodies.findLast(({ model }) => model === "talker").messages).toHaveLength(3);
    expect([media.asked.transcribe, home.log.filter((line) => line.includes("left out"))]).toEqual([[], []]);
  });

  test("words interrupt speech, and a picture does not", async () => {
    const { home, media, spoken, answered } = await started({ a: { ...SPEAKS, ...ROUTE } });
    const [second, third] = [gate(), gate()];
    media.chat = (last) => (last === "go" ? [THREE.join(" ")] : ["Stopping."]);
    media.before = (_, words) => (words === THREE[1] ? second : words === THREE[2] && third);
    home.write("a/in/1.txt", "go");
    await eventually(() => expect(media.asked.speak).toHaveLength(2));
    home.write("a/in/2.png", png("a wall"));
    await home.becomes({ pending: 2 });
    second.open();
    await eventually(() => expect(media.asked.speak).toHaveLength(3));
    home.write("a/in/3.wav", wav("Stop"));
    await answered([THREE.join(" "), "Stopping."]);
    expect(spoken()).toEqual([THREE[0], THREE[1], "Stopping."]);
    await home.logs(/Its speech was cut short/);
  });

  test("a reply that breaks off and is tried again repeats no sentence", async () => {
    const { home, media, spoken } = await started({
      a: { ...SPEAKS, inference_retries: 1, inference_retry_delay_ms: 0 },
    });
    const first = eventually(() => expect(spoken()).toHaveLength(1));
    media.chat = () => (media.asked.chat.length === 1 ? ["Yes. Two", first, null] : ["Yes. No. Yes."]);
    await home.run();
    expect(spoken()).toEqual(["Yes.", "No.", "Yes."]);
  });

  test("speech waits out an outage with the text that it has, and leaves out only a sentence that is refused", async () => {
    const { home, media, spoken, answered } = await started({ a: SPEAKS });
    media.chat = () => [THREE.join(" ")];
    media.before = (job) => job === "speak" && media.asked.speak.length > 1 && 503;
    home.write("a/in/1.txt", "go");
    await home.becomes({ state: "failed", pending: 1, setAside: [] });
    media.before = (_, words) => words === THREE[1] && 400;
    await answered([THREE.join(" ")]);
    expect([spoken(), media.asked.chat]).toEqual([[THREE[0], THREE[2]], ["go"]]);
    await home.logs(/A sentence is not spoken/);
  });

  test.each(["shutdown", "reload"])("after a %s, the rest is spoken", async (how) => {
    const { home, media, start, spoken, answered } = await started({ a: SPEAKS });
    media.chat = () => [THREE.join(" ")];
    media.before = (_, words) => words === THREE[2] && gate();
    home.write("a/in/1.txt", "go");
    await eventually(() => expect(media.asked.speak).toEqual(THREE));
    media.before = () => {};
    home.configure({ a: { ...SPEAKS, history_limit: 5 } }, { models: media.models });
    await (how === "reload" ? home.ask("ReloadConfig") : home.leader.close().then(start));
    await answered([THREE.join(" ")]);
    expect(spoken()).toEqual(THREE);
  });

  test("after a kill in the middle of the text and of a sentence, none is spoken twice and none is lost", async () => {
    const { home, media, spoken, answered } = await configured({ a: SPEAKS });
    const cli = new URL("../../cli/bin/graph.js", import.meta.url).pathname;
    const env = { PATH: process.env.PATH, XDG_RUNTIME_DIR: home.at("run") };
    const lead = () => {
      const leader = spawn(process.execPath, [cli, "agents", "leader", "--foreground"], {
        cwd: home.path,
        env,
        stdio: "ignore",
      });
      onTestFinished(() => void leader.kill("SIGKILL"));
      return leader;
    };
    media.chat = () => [`${THREE[0]} ${THREE[1]} Thr`, gate()];
    media.before = (_, words) => words === THREE[1] && gate();
    home.write("a/in/1.txt", "go", 60);
    const first = lead();
    await eventually(() => expect(media.asked.speak).toHaveLength(2));
    first.kill("SIGKILL");
    await once(first, "exit");
    media.chat = () => [THREE.join(" ")];
    media.before = () => {};
    const second = lead();
    await answered([THREE.join(" ")]);
    expect([spoken(), home.names("a/out").length]).toEqual([THREE, 4]);
    second.kill();
    await once(second, "exit");
  }, 60_000);

  test("what a gate or a constraint rejects is never spoken", async () => {
    const { home, media, spoken } = await started(
      { a: { ...SPEAKS, ...GUARDED }, b: SPEAKS },
      { ...GUARDED_FILES, "b/system/.schema-out.txt@regex": "Yes" },
    );
    await home.run();
    media.chat = () => [THREE.join(" ")];
    await expect(home.run("go", "b")).rejects.toThrow("does not fit");
    expect([spoken(), media.asked.speak]).toEqual([["Blocked."], ["Blocked."]]);
  });
});

describe("pictures and graphs", () => {
  test("an answer is drawn, and a picture that is refused sets its input aside", async () => {
    const { home, media, store, words, visible, answered } = await started({
      a: { answer_in: { image: { model: "painter", size: "256x256" } } },
      b: { ...ROUTE, inputs: ["a/out"] },
    });
    const { files } = await home.ask({ RunAgent: ["a", "a fox", true] });
    expect(visible()).toEqual([basename(files[0]), basename(files[0]).replace(".png", ".txt")]);
    expect([words(`a/out/${visible()[0]}`), media.bodies[0].size]).toEqual(["re a fox", "256x256"]);
    await answered([expect.stringContaining("re a fox")], "b/out");
    expect(media.asked.describe).toEqual(["re a fox"]);
    const runtime = createRuntime({ store });
    const runs = await Promise.all(
      (await runtime.list({ graph: "a answer_in.image" })).map(({ id }) => runtime.get(id)),
    );
    expect(runs).toMatchObject([{ usage: { cost: 0.04 } }]);

    media.before = () => 400;
    home.write("a/in/1.txt", "a wolf");
    await home.becomes({
      setAside: [expect.objectContaining({ problem: expect.stringContaining("answer_in.image") })],
    });
    expect([home.names("a/out").length, media.asked.draw.length]).toEqual([2, 2]);
  });

  test("a graph takes a file in a media field, and its media are files", async () => {
    const graph = (input: string, value: string) =>
      `graph: 1\ninput: ${input}\nnodes:\n  out: { type: output, value: ${value} }\n`;
    const { home, words, visible, answered } = await started(
      {
        a: { model: undefined, graph: "both" },
        b: { model: undefined, graph: "copy", inputs: ["a/out"] },
      },
      {
        "both.graph.yaml": graph(
          "{ audio: media }",
          '{ answer: "{{ input.audio.name }}", sound: "{{ input.audio }}" }',
        ),
        "copy.graph.yaml": graph("{ file: media }", '"{{ input.file }}"'),
      },
    );
    home.write("a/in/note.wav", wav("Hello"));
    await answered(["note.wav"]);
    expect([visible().length, words(`a/out/${visible()[0]}`)]).toEqual([2, "Hello"]);
    // It gets the text as a file, and not the sound that came with it.
    await answered(["note.wav"], "b/out");
    await home.becomes({ state: "idle", pending: 0 }, "b");
    expect(home.names("b/out")).toHaveLength(1);
    await expect(home.run("no file")).rejects.toThrow('needs a file for "audio"');
  });
});
