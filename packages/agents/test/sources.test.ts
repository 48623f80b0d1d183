import { loadConfig } from "@graph/agents";
import { describe, expect, test } from "vitest";
import { SpeechCutter } from "../src/sources/speech-cutter.ts";
import { hiss, mix, RATE, type Sound, samplesOf, silence, talk, tone } from "./sounds.ts";
import { calling, echo, Home } from "./support.ts";

describe("cutting speech", () => {
  /** Each utterance's start and end, in seconds. */
  function cut(sound: Sound, { bytes = 4001, longestMs = 30_000 } = {}): number[][] {
    const [cutter, samples, utterances] = [new SpeechCutter(700, longestMs), samplesOf(sound), []];
    for (let at = 0; at < samples.length; at += bytes)
      utterances.push(...cutter.push(samples.subarray(at, at + bytes)));
    return [...utterances, ...cutter.end()].map(({ samples: heard, endMs }) => {
      const end = (endMs / 1000) * RATE * 2;
      expect(heard.equals(samples.subarray(Math.round(end) - heard.length, Math.round(end)))).toBe(true);
      return [endMs / 1000 - heard.length / RATE / 2, endMs / 1000];
    });
  }

  function expectAround(found: number[][], spoken: number[][]): void {
    expect(found).toHaveLength(spoken.length);
    for (const [at, [start, end]] of spoken.entries()) {
      expect(found[at][0]).toBeLessThanOrEqual(Math.max(start - 0.15, 1e-9));
      expect(found[at][0]).toBeGreaterThan(start - 0.45);
      expect(found[at][1]).toBeGreaterThanOrEqual(end);
      expect(found[at][1]).toBeLessThan(end + 0.4);
    }
  }

  const two = (level: number) =>
    [
      silence(1),
      talk(1, level),
      silence(0.4),
      talk(0.5, level),
      silence(4),
      talk(1, level),
      silence(1),
    ].flat();

  test.each([
    ["in silence", two(0.3)],
    ["at low gain", mix(two(0.003), hiss(9, 0.0001))],
    ["at a gain that clips", mix(two(8), hiss(9, 0.05))],
    ["over hiss", mix(two(0.3), hiss(9, 0.04))],
    [
      "over hum and an offset",
      mix(
        two(0.1),
        tone(9, 50, 0.3).map((sample) => sample + 0.2),
      ),
    ],
  ])("keeps whole words, and cuts only at long pauses, %s", (_, sound) => {
    expectAround(cut(sound), [
      [1, 2.9],
      [6.9, 7.9],
    ]);
  });

  test("does not depend on how the samples arrive", () => {
    expect(cut(two(0.3), { bytes: 333 })).toEqual(cut(two(0.3), { bytes: 1e6 }));
  });

  test("hears speech at the very start and the very end", () => {
    expectAround(cut([tone(1, 440, 0.3), silence(2), talk(1)].flat()), [
      [0, 1],
      [3, 4],
    ]);
  });

  test("gives an utterance as soon as the pause is over", () => {
    const cutter = new SpeechCutter(700, 30_000);
    expect(cutter.push(samplesOf([silence(1), tone(1, 440, 0.3), silence(0.66)].flat()))).toHaveLength(0);
    expect(cutter.push(samplesOf(silence(0.06)))).toHaveLength(1);
  });

  test.each([
    ["silence", silence(7)],
    ["steady noise", hiss(7, 0.3)],
    ["a fan that starts and stops", [silence(6), hiss(6, 0.1), silence(2)].flat()],
    ["clicks", Array.from({ length: 20 }, () => [...silence(0.313), ...hiss(0.01, 1)]).flat()],
  ])("hears nothing in %s", (_, sound) => {
    expect(cut(sound)).toEqual([]);
  });

  test("lets no click or fan hide, or prolong, the speech before it", () => {
    const clicks = Array.from({ length: 9 }, () => [...silence(0.3), ...hiss(0.01, 1)]).flat();
    expectAround(cut([silence(1), talk(1, 0.005), clicks].flat()), [[1, 2]]);
    expectAround(cut([silence(6), talk(1, 0.05), silence(0.2), hiss(7, 0.3)].flat()), [[6, 7]]);
  });

  test("cuts speech that never pauses between syllables, and loses none of it", () => {
    const parts = cut(talk(20), { longestMs: 6000 });
    expect(parts[0][0]).toBeCloseTo(0);
    expect(parts.at(-1)?.[1]).toBeCloseTo(20);
    for (const [at, [start, end]] of parts.entries()) {
      expect(end - start).toBeLessThanOrEqual(6);
      expect(start).toBeCloseTo(parts[at - 1]?.[1] ?? 0);
      expect(Math.abs(end * 4 - Math.round(end * 4))).toBeLessThan(0.1);
    }
  });
});

describe("the config", () => {
  const load = (keys: string) => {
    const home = new Home({ "config.yaml": `agents:\n  a:\n    provider: { type: openai }\n    ${keys}\n` });
    return loadConfig(home.at("config.yaml"), home.path);
  };

  test("names each source without any part of its URL, and has one microphone", async () => {
    const { agents, warnings } = await load(
      "inputs: in\n    realtime_audio: true\n    sources: [rtsp://h/KEY, 'rtsp://u:p@h/2', '${URL}', talks/my day.mp3, microphone]",
    );
    expect(warnings).toEqual([]);
    expect(agents[0].sources.map(({ name }) => name)).toEqual([
      "rtsp",
      "rtsp-2",
      "source",
      "my-day",
      "microphone",
    ]);
  });

  test.each([
    ["sources: ['rtsp://me:hunter2@h/hunter2']", /config.yaml:4.*the first of "inputs"/s],
    ["inputs: in\n    sources: [{ input: 'rtsp://me:hunter2@h/?k=hunter2', pause_ms: 1 }]", /:5.*from 100/s],
    ["inputs: in\n    sources: [{ input: a.wav, listen: true }]", /must be a URL/],
    ["inputs: in\n    sources: [{ input: a.wav, audio: false, video: false }]", /gives nothing/],
    ["inputs: in\n    sources: [{ input: a, name: x }, { input: b, name: x }]", /Another source/],
    ["inputs: in\n    sources: [{ input: a, name: ../x }]", /letters, digits/],
    ["inputs: in\n    sources: [{ name: x }, 5, null]", /"input"/],
    ["inputs: in\n    sources: { input: 'rtmp://h/live/hunter2' }", /list/],
    ["inputs: in\n    sources: ['rtmp://h/live/hunter2", /config.yaml:\d/],
  ])("refuses %j, and quotes no credential", async (keys, expected) => {
    const { message } = await load(keys).then(
      () => ({ message: "" }),
      (error) => error,
    );
    expect(message).toMatch(expected);
    expect(message).not.toContain("hunter2");
  });
});

describe("a source that cannot open", () => {
  test("says how to get ffmpeg, or which variable to set, and the agent still answers files", async () => {
    const home = new Home({ "a/in/1.txt": "hello" });
    process.env.PATH = home.at("bin");
    await home.lead(echo, { a: { realtime_audio: true, sources: ["${NO_SUCH_STREAM}"] } });
    await home.logs(/a: Source microphone: It needs ffmpeg.*apt install ffmpeg.* ffmpeg\.org\. It/);
    await home.logs(/a: Source source: Set the variable NO_SUCH_STREAM/);
    expect(await home.outputs(1)).toEqual(["re hello"]);
  });

  test("is not passed on to an agent that a model spawns, with either spawn tool", async () => {
    const home = new Home();
    process.env.PATH = home.at("bin");
    const a = { realtime_audio: true, sources: ["a.wav"], tools: ["ag-tool-spawn"] };
    await home.lead(calling({ name: "spawn_new_agent", args: { name: "child" } }), { a });
    expect(await home.run()).toContain("Spawned");
    const spawn = (name: string, keys: object) => ({
      SpawnAgent: { name, config: { inputs: name, ...keys } },
    });
    expect(await home.send(spawn("b", { realtime_audio: true }))).toBe("Agent Spawned");
    expect(await home.send(spawn("c", { sources: ["a.wav"] }))).toMatch(/cannot open "sources"/);
    await home.ask(spawn("own", { realtime_audio: true }));
    const { agents } = await home.ask("Status");
    expect(agents.map(({ name, sources = [] }) => `${name} ${sources.length}`)).toEqual([
      "a 2",
      "child 0",
      "b 0",
      "own 1",
    ]);
  });
});
