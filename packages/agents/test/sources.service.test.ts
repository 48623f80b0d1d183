import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, renameSync, statSync, truncateSync, utimesSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer, type Server, type Socket } from "node:net";
import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { freePort } from "../../providers/test/calls.ts";
import { startLlamaServer } from "../../providers/test/llama-server.ts";
import { startSpeechServer } from "../../providers/test/speech-server.ts";
import { strictServer } from "../../providers/test/strict/server.ts";
import { Network } from "./machines.ts";
import { MediaServer } from "./media-server.ts";
import { RATE, type Sound, samplesOf, silence, talk } from "./sounds.ts";
import { eventually, Home } from "./support.ts";

const RAW = { format: "s16le", options: { sample_rate: RATE, probesize: 32 } };
const FROM_PIPE = `-f s16le -ar ${RATE} -i -`;
const ok = () => ({ text: "ok" });

/** An utterance of each of these lengths, in seconds. */
const saying = (...lengths: number[]): Sound =>
  lengths.flatMap((each) => [...silence(0.5), ...talk(each), ...silence(1)]);

const ffmpeg = (args: string, sound: Sound = []): Buffer =>
  execFileSync("ffmpeg", ["-v", "error", "-y", ...args.split(" ")], { input: samplesOf(sound) });

const named = (home: Home, ending: string) => home.names("a/in").filter((name) => name.endsWith(ending));

/** For each utterance in the input folder, the seconds of speech in it, to the half. */
const heard = (home: Home) =>
  named(home, ".wav").map((name) => Math.round(statSync(home.at(`a/in/${name}`)).size / RATE - 1.1) / 2);

const sourceIs = (home: Home, expected: object) =>
  eventually(async () => {
    const status = await home.status();
    expect(status?.sources?.[0], home.log.join("\n")).toMatchObject(expected);
  });

async function hasRead(home: Home): Promise<void> {
  await sourceIs(home, { state: "ended" });
  await home.becomes({ state: "idle", pending: 0 });
}

async function portOf(server: Server): Promise<number> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object(server.address()).port;
}

/** A model that answers only once it is let. */
function heldModel() {
  let release!: () => void;
  const promise = new Promise<void>((resolve) => (release = resolve));
  return { release, script: () => promise.then(ok) };
}

/** The ids of the processes that have this among their arguments. */
const processesWith = (text: string) =>
  readdirSync("/proc").filter((id) => {
    try {
      return /^\d+$/.test(id) && readFileSync(`/proc/${id}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });

test("a recording gives a turn for each utterance, and is heard once, through restarts, a copy and growth", async () => {
  const home = new Home();
  const record = (...lengths: number[]) => {
    ffmpeg(`${FROM_PIPE} ${home.at("next.wav")}`, saying(...lengths));
    renameSync(home.at("next.wav"), home.at("talk.wav"));
  };
  record(0.5, 1, 1.5);
  const { script, release } = heldModel();
  await home.lead(script, { a: { sources: "talk.wav" } }, { settle_ms: 0 });
  await eventually(() => expect(home.chats).toHaveLength(1));
  await home.leader.close();
  expect(heard(home)).toEqual([0.5]);
  release();
  await home.start();
  await hasRead(home);
  expect(heard(home)).toEqual([0.5, 1, 1.5]);
  expect(home.texts("a/out")).toHaveLength(3);
  expect(JSON.stringify(home.chats.at(-1)?.body)).toContain("input_audio");

  await home.leader.close();
  utimesSync(home.at("talk.wav"), 1, 1);
  await home.start();
  await hasRead(home);
  expect(heard(home)).toHaveLength(3);
  record(0.5, 1, 1.5, 2);
  await eventually(() => expect(heard(home)).toEqual([0.5, 1, 1.5, 2]));
  record(1);
  await eventually(() => expect(heard(home)).toEqual([0.5, 1, 1.5, 2, 1]));
});

test.each([
  ["both tracks", "", {}, [1], 3],
  ["no sound", "-an ", {}, [], 3],
  ["no picture", "-vn ", {}, [1], 0],
  ["audio: false", "", { audio: false }, [], 3],
  ["video: false", "", { video: false }, [1], 0],
])("a film with %s", async (_, without, keys, utterances, frames) => {
  const home = new Home();
  ffmpeg(
    `${FROM_PIPE} -f lavfi -i color=s=1600x200:r=4:d=2.5 -c:v mpeg4 ${without}${home.at("film.mp4")}`,
    saying(1),
  );
  await home.lead(ok, { a: { sources: [{ input: "film.mp4", frame_secs: 1, ...keys }] } });
  await hasRead(home);
  expect([heard(home), named(home, ".jpg").length]).toEqual([utterances, frames]);
  // A JPEG's frame header has its height and width.
  for (const name of named(home, ".jpg"))
    expect(readFileSync(home.at(`a/in/${name}`), "hex")).toMatch(/^ffd8.*ffc0001108 ?00a00500.*ffd9$/);
});

test("a file that is missing is waited for, and one that is cut short is read as far as it goes", async () => {
  const home = await new Home().lead(ok, { a: { sources: "talk.mka" } });
  await sourceIs(home, { state: "failed", problem: expect.stringContaining("No such file") });
  const whole = ffmpeg(`${FROM_PIPE} -c:a pcm_s16le -f matroska -`, saying(0.5, 1, 1.5));
  home.write("next", whole.subarray(0, whole.length * 0.62));
  renameSync(home.at("next"), home.at("talk.mka"));
  await hasRead(home);
  expect(heard(home)).toEqual([0.5, 1]);
  await home.logs(/Some of the file could not be read/);
});

test("it listens for RTMP, outlasts a caller that says nothing, and takes one sender after another", async () => {
  const port = await freePort();
  const input = `rtmp://127.0.0.1:${port}/live/key`;
  // With so long a time to settle, only files that skip it are answered.
  const home = await new Home().lead(
    ok,
    { a: { sources: [{ input, listen: true, stall_secs: 1.5 }] } },
    { settle_ms: 600_000 },
  );
  await eventually(async () => {
    const socket = connect(port, "127.0.0.1").resume();
    await once(socket, "connect");
    onTestFinished(() => void socket.destroy());
  });
  const send = (args: string, sound: Sound) =>
    eventually(async () => {
      const sender = spawn("ffmpeg", `-v quiet ${FROM_PIPE} ${args} -f flv ${input}`.split(" "));
      sender.stdin.on("error", () => {}).end(samplesOf(sound));
      expect(await once(sender, "exit")).toEqual([0, null]);
    });
  await home.logs(/tried again/);
  await send("-c:a aac", saying(1));
  await home.logs(/sender has left/);
  await send("-f lavfi -i testsrc=d=2:s=64x48 -c:v flv -c:a aac", [
    ...silence(0.5),
    ...talk(1.5),
    ...silence(0.24),
  ]);
  await eventually(() => expect([heard(home), named(home, ".jpg").length]).toEqual([[1, 1.5], 1]));
  await home.becomes({ state: "idle", pending: 0 });
  expect(home.texts("a/out").length).toBeGreaterThan(1);
});

test("a stream that drops or stalls is opened again, and the words before that are kept", async () => {
  const sockets: Socket[] = [];
  const port = await portOf(createServer((socket) => sockets.push(socket)));
  const home = await new Home().lead(ok, {
    a: { sources: [{ input: `tcp://127.0.0.1:${port}`, ...RAW, stall_secs: 1.5 }] },
  });
  const next = (at: number) => eventually(() => sockets[at] ?? expect.fail(home.log.join("\n")));
  const unfinished = (seconds: number) => samplesOf([...silence(0.5), ...talk(seconds), ...silence(0.4)]);
  (await next(0)).end(unfinished(0.5));
  (await next(1)).write(unfinished(1));
  (await next(2)).write(samplesOf(saying(1.5)));
  await eventually(() => expect(heard(home)).toEqual([0.5, 1, 1.5]));
  await home.logs(/The stream has ended.*Nothing has come for 1.5 s/s);
});

test("a recording on a server goes on after a cut, and its credentials are shown nowhere", async () => {
  const home = new Home();
  ffmpeg(`${FROM_PIPE} ${home.at("talk.flac")}`, saying(0.5, 1, 1.5));
  const bytes = readFileSync(home.at("talk.flac"));
  const urls: unknown[] = [];
  const server = createHttpServer((request, response) => {
    if (request.headers.authorization !== `Basic ${btoa("someone:hunter2")}`)
      return response.writeHead(401, { "WWW-Authenticate": 'Basic realm="x"' }).end();
    if (urls.push(request.url) === 1) return response.writeHead(404, "No hunter3 for hunter4").end();
    response.writeHead(200, { "Content-Length": bytes.length });
    if (urls.length > 2) response.end(bytes);
    else response.write(bytes.subarray(0, bytes.length * 0.8), () => response.destroy());
  });
  vi.stubEnv("CAMERA", "hunter2");
  const input = `http://someone:\${CAMERA}@127.0.0.1:${await portOf(server)}/hunter3?key=hunter4`;
  await home.lead(ok, { a: { sources: [input] } });
  await sourceIs(home, { state: "failed", problem: expect.stringContaining("404") });
  const status = await home.status();
  await hasRead(home);
  expect(heard(home)).toEqual([0.5, 1, 1.5]);
  expect(urls).toEqual(Array(3).fill("/hunter3?key=hunter4"));
  await home.leader.close();
  const state = readFileSync(home.at(".graph/agents/state.db"), "latin1");
  expect(JSON.stringify([home.log, status, home.names("a/in"), state])).not.toMatch(/hunter|someone/);
});

test("an agent that falls behind joins the newest utterances into one turn, and says what it dropped", async () => {
  const sockets: Socket[] = [];
  const port = await portOf(createServer((socket) => sockets.push(socket)));
  const { script, release } = heldModel();
  const sources = [
    { input: `tcp://127.0.0.1:${port}`, ...RAW, max_backlog: 2 },
    { input: "testsrc=s=64x48:r=10:d=1", format: "lavfi", frame_secs: 0.1 },
  ];
  const home = await new Home().lead(script, { a: { sources, max_interruptions: 0 } });
  await eventually(() => expect([home.chats.length, sockets.length]).toEqual([1, 1]));
  sockets[0].write(samplesOf(saying(0.5, 0.5, 0.5, 1, 1.5)));
  await sourceIs(home, { dropped: { utterances: 3 } });
  await home.logs(/Source tcp: The agent has fallen behind.*1 utterance/);
  await home.logs(/Source lavfi: It has been read to its end/);
  expect(heard(home)).toEqual([1, 1.5]);
  const frames = named(home, ".jpg").length;
  expect(frames).toBeLessThanOrEqual(2);
  expect((await home.status())?.sources?.[1].dropped.frames).toBe(10 - frames);
  release();
  await home.becomes({ state: "idle", pending: 0 });
  expect(home.texts("a/out")).toHaveLength(2);
});

test("old files go with their runs, and no file that somebody else wrote or changed does", async () => {
  const home = new Home({ "a/in/talk-1.wav": "not ours" });
  const sockets: Socket[] = [];
  const port = await portOf(createServer((socket) => sockets.push(socket)));
  home.server = await strictServer(ok);
  home.configure({
    a: { sources: [{ name: "talk", input: `tcp://127.0.0.1:${port}`, ...RAW, keep_files: 1 }] },
  });
  const store = memoryStore();
  async function say(times: number): Promise<void> {
    for (let left = times; left > 0; left--) {
      await home.becomes({ state: "idle", pending: 0 });
      const count = home.texts("a/out").length;
      sockets.at(-1)?.write(samplesOf(saying(0.5)));
      await home.outputs(count + 1);
    }
  }
  await home.start();
  await home.outputs(1);
  await eventually(() => expect(sockets).toHaveLength(1));
  await say(2);
  await home.leader.close();
  const [, changed, ours] = named(home, ".wav");
  home.write(`a/in/${changed}`, "mine now", 60);
  await home.start({ runtime: { store } });
  await eventually(() => expect(sockets).toHaveLength(2));
  await say(6);
  expect(named(home, ".wav")).toEqual(["talk-1.wav", changed, expect.any(String), expect.any(String)]);
  expect(named(home, ".wav")).not.toContain(ours);
  // One is for the file that was changed.
  await eventually(async () => expect((await store.list({})).length).toBeLessThanOrEqual(4));
});

/** A source that gives an utterance each time that `say` is called. */
async function liveSource(keys: object) {
  const sockets: Socket[] = [];
  const port = await portOf(createServer((socket) => sockets.push(socket)));
  return {
    sources: [{ name: "talk", input: `tcp://127.0.0.1:${port}`, ...RAW, ...keys }],
    async say(): Promise<void> {
      await eventually(() => expect(sockets).toHaveLength(1));
      sockets[0].write(samplesOf(saying(0.5)));
    },
  };
}

test("runs from before the sources, for a person's file or for a message stay, and so does what all have used", async () => {
  const [home, store, { sources, say }] = [new Home(), memoryStore(), await liveSource({ keep_files: 1 })];
  home.server = await strictServer(ok);
  home.configure({ a: {} });
  await home.start({ runtime: { store } });
  await home.run("before");
  home.configure({ a: { sources } });
  await home.ask("ReloadConfig");
  await home.run("a message");
  home.write("a/in/letter.txt", "a letter");
  await home.outputs(3);
  const own = (await store.list({})).map(({ id }) => id);
  for (let count = 4; count <= 8; count++) {
    await say();
    await home.outputs(count);
  }
  await eventually(async () => expect((await store.list({})).length).toBeLessThanOrEqual(6));
  expect(own).toHaveLength(3);
  expect((await store.list({})).map(({ id }) => id)).toEqual(expect.arrayContaining(own));
  expect((await createRuntime({ store }).usage()).total.calls).toBe(8);
});

test("a slower agent in the same folder loses nothing of a recording, and is told what it loses of a stream", async () => {
  const [{ script, release }, live] = [heldModel(), await liveSource({ keep_files: 1 })];
  const home = new Home({ "talk.wav": ffmpeg(`${FROM_PIPE} -f wav -`, saying(0.5, 0.5, 0.5, 0.5)) });
  const slow = { provider: { type: "openai", api_base: (await strictServer(script)).url } };
  await home.lead(ok, {
    a: { sources: [{ input: "talk.wav", keep_files: 1 }] },
    b: { sources: live.sources },
    c: { inputs: ["a/in", "b/in"], ...slow },
  });
  await hasRead(home);
  expect(heard(home)).toHaveLength(4);
  for (let count = 1; count <= 3; count++) {
    await live.say();
    await home.outputs(count, "b/out");
  }
  await home.logs(/Source talk: The agent "c" has fallen behind.*1 utterance/);
  release();
});

test("copies on another host keep to the source's limits, with their runs, and a person's files there stay", async () => {
  const [{ script, release }, { sources, say }] = [
    heldModel(),
    await liveSource({ keep_files: 1, max_backlog: 2 }),
  ];
  const slow = { provider: { type: "openai", api_base: (await strictServer(script)).url } };
  const [one, two] = await Network.of(
    { a: { host: "one", sources }, b: { host: "two", inputs: ["a/in"], max_interruptions: 0, ...slow } },
    { script: ok },
  );
  async function sayOnce(): Promise<void> {
    const count = one.texts("a/out").length;
    await say();
    await one.outputs(count + 1, "a/out");
    const newest = named(one, ".wav").at(-1);
    await eventually(() => expect(named(two, ".wav")).toContain(newest));
  }
  for (let count = 0; count < 5; count++) await sayOnce();
  await two.logs(/b: Source talk of one, in a.in: The agent has fallen behind/);
  await eventually(() => expect(named(two, ".wav")).toHaveLength(3));
  release();
  await two.becomes({ state: "idle", pending: 0 }, "b");
  const own = "talk-1000000000000.wav";
  one.write(`a/in/${own}`, "a person's");
  await two.outputs(3, "b/out");
  await one.outputs(6, "a/out");
  await two.leader.close();
  await two.start();
  for (let count = 4; count <= 8; count++) {
    await sayOnce();
    await two.outputs(count, "b/out");
  }
  expect(named(two, ".wav").length).toBeLessThanOrEqual(3);
  expect(named(two, ".wav")).toContain(own);
  // Each agent has the run for the person's file, and at most three others.
  await eventually(async () => expect((await one.network.store.list({})).length).toBeLessThanOrEqual(8));
});

test("frames interrupt no agent that watches their folder, on any host", async () => {
  const { script, release } = heldModel();
  const held = await strictServer(script);
  const slow = { inputs: ["a/in"], provider: { type: "openai", api_base: held.url } };
  const sources = [{ input: "testsrc=s=64x48:r=10:d=1.5", format: "lavfi", frame_secs: 0.3 }];
  const [one] = await Network.of(
    { a: { host: "one", sources }, b: { host: "one", ...slow }, c: { host: "two", ...slow } },
    { script: ok, up: ["two", "one"] },
  );
  await hasRead(one);
  await one.isDelivered();
  await eventually(() =>
    expect(held.requests.filter(({ path }) => path.endsWith("/completions"))).toHaveLength(2),
  );
  release();
});

test("a model that refuses what a source hears has the log name route.audio", async () => {
  const server = await new MediaServer().start();
  server.before = (_, words) => (typeof words === "string" ? undefined : 400);
  const home = new Home({ "talk.wav": ffmpeg(`${FROM_PIPE} -f wav -`, saying(0.5)) });
  await home.lead(ok, { a: { sources: ["talk.wav"], model: "talker" } }, { models: server.models });
  await home.logs(/refused a request with media.*name a model in route\.audio/);
});

test("the log and the status say when speech takes much room, and it stays", async () => {
  const name = "a/out/out-1767225600000-0001.wav";
  const home = new Home({ [name]: "" });
  truncateSync(home.at(name), 1.2e9);
  await home.lead(ok);
  await home.run();
  await home.logs(/a: Speech and pictures take 1.2 GB in .*a.out\./);
  expect((await home.status())?.notices).toEqual([expect.stringContaining("1.2 GB")]);
  expect(statSync(home.at(name)).size).toBe(1.2e9);
});

test("no ffmpeg outlasts a reload, a shutdown or a killed leader", async () => {
  const input = `rtmp://127.0.0.1:${await freePort()}/live`;
  const agents = (keys = {}) => ({ a: { sources: [{ input, listen: true, ...keys }] } });
  const running = () => eventually(() => processesWith(input)[0] ?? expect.fail("No ffmpeg runs."));
  const home = await new Home().lead(ok, agents());
  const first = await running();
  await home.ask("ReloadConfig");
  expect(processesWith(input)).toEqual([first]);
  home.configure(agents({ pause_ms: 500 }));
  await home.ask("ReloadConfig");
  expect(processesWith(input)).not.toContain(first);
  await running();
  await home.leader.close();
  expect(processesWith(input)).toEqual([]);

  const script = `const { startLeader, loadConfig } = await import("@graph/agents");
    await startLeader(await loadConfig("config.yaml", process.argv[1])); console.log("started")`;
  const leader = spawn(process.execPath, ["--input-type=module", "-e", script, home.path]);
  onTestFinished(() => void leader.kill("SIGKILL"));
  await once(leader.stdout, "data");
  await running();
  leader.kill("SIGKILL");
  await eventually(() => expect(processesWith(input)).toEqual([]));
});

test("Whisper hears each of a Piper voice's sentences whole, after they are cut out of noise", async () => {
  const { say, hear, stop } = await startSpeechServer();
  onTestFinished(stop);
  const home = new Home({
    "1.wav": await say("Please open the door."),
    "2.wav": await say("What is the capital of France?"),
  });
  const voice = "[0]adelay=1000,apad=pad_dur=1.5[first];[first][1]concat=v=0:a=1,apad=pad_dur=1[voice]";
  const noise = "anoisesrc=c=pink:a=0.1:r=22050:seed=1[noise];[voice][noise]amix=duration=first";
  ffmpeg(
    `-i ${home.at("1.wav")} -i ${home.at("2.wav")} -filter_complex ${voice};${noise} ${home.at("talk.wav")}`,
  );
  await home.lead(ok, { a: { sources: "talk.wav" } });
  await hasRead(home);
  const texts = await Promise.all(
    named(home, ".wav").map((name) => hear(readFileSync(home.at(`a/in/${name}`)))),
  );
  expect(texts).toEqual([
    expect.stringMatching(/^please open the door/i),
    expect.stringMatching(/^what is the capital of france/i),
  ]);
}, 180_000);

test("SmolVLM reads a word in a source's frame", async () => {
  const { baseUrl, stop } = await startLlamaServer("vision", 2048);
  onTestFinished(stop);
  const input = "color=white:s=640x480:d=0.1,drawtext=text=STOP:fontsize=160:x=100:y=150";
  const home = await new Home().lead(
    ok,
    { a: { sources: [{ input, format: "lavfi" }], prompt: "What word is written in the picture?" } },
    { provider: { api_base: baseUrl }, sampling: { temperature: 0, max_len: 20 } },
  );
  await vi.waitFor(() => expect(home.texts("a/out"), home.log.join("\n")).toHaveLength(1), {
    timeout: 150_000,
  });
  expect(home.texts("a/out")[0]).toMatch(/stop/i);
}, 240_000);
