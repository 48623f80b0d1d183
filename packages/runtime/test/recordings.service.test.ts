import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { createRuntime } from "@graph/runtime";
import { afterAll, beforeAll, expect, test } from "vitest";
import { graph } from "./support.ts";

// ffmpeg writes the recordings whose length a cap rests on, and opens the files that mocks give.

const dir = mkdtempSync(join(tmpdir(), "graph-recordings-"));
afterAll(() => rmSync(dir, { recursive: true }));
const ffmpeg = (args) => promisify(execFile)("ffmpeg", ["-v", "error", ...args.split(" ")], { cwd: dir });

const SECONDS = 7.5;
/** Clicks make an encoder switch between short and long blocks. */
const SOUND = `-f lavfi -i aevalsrc=random(0)*lt(mod(t\\,0.11)\\,0.01):s=48000:d=${SECONDS}`;
const PICTURE = `-f lavfi -i color=s=16x16:r=1:d=${SECONDS}`;
/** With `-seekable 0`, a file is written as to a pipe, and its header lacks its length. */
const FILES = {
  "plain.wav": "-ar 16000",
  "piped.wav": "-seekable 0 -c:a pcm_s24le -ac 2",
  "phone.wav": "-ar 8000 -c:a pcm_mulaw",
  "varying.mp3": "-q:a 9 -write_xing 0",
  "low.mp3": "-ar 8000 -b:a 8k",
  "layer.mp2": "",
  "raw.aac": "-ar 22050",
  "piped.flac": "-seekable 0",
  "odd.flac": "-ar 11025",
  "note.opus": "-frame_duration 60 -b:a 8k",
  "vorbis.ogg": "-c:a libvorbis",
  "memo.m4a": "-ar 16000",
  "fragments.m4a": "-ar 16000 -movflags empty_moov -frag_duration 1000000",
  "film.mp4": "-map 0 -map 1 -ar 16000 -c:v mpeg4",
  "browser.webm": "-seekable 0 -live 1 -c:a libopus",
  "film.webm": "-map 0 -map 1 -c:a libvorbis -c:v libvpx",
};

beforeAll(() => {
  const outputs = Object.entries(FILES).map(([name, flags]) =>
    [flags.includes("-map") ? "" : "-map 0", flags, name].filter(Boolean).join(" "),
  );
  return ffmpeg(`${SOUND} ${PICTURE} ${outputs.join(" ")}`);
});

const provider = { apiVersion: 1, name: "ear", transcribe: async () => ({ text: "" }) };
const runtime = createRuntime({ providers: [provider] });
const hear = graph(
  { hear: { type: "transcribe", audio: "{{ input.clip }}", model: "ear" } },
  { input: { clip: "media" }, models: { ear: { model: "ear/any", price: { per_second: 1 } } } },
);
const billed = (bytes) =>
  runtime.run(hear, new Blob([bytes], { type: "audio/x-any" }), { limits: { max_cost: 1e9 } });

test.each(Object.keys(FILES))("%s is billed for its length", async (name) => {
  expect(await billed(readFileSync(join(dir, name)))).toMatchObject({ status: "ok", usage: { cost: 8 } });
});

test.each(["varying.mp3", "note.opus", "piped.flac", "raw.aac", "browser.webm"])(
  "two of %s in a row are billed for both",
  async (name) => {
    const once = readFileSync(join(dir, name));
    expect([15, 16]).toContain((await billed(Buffer.concat([once, once]))).usage.cost);
  },
);

test("a damaged recording is measured or refused", async () => {
  let seed = 1;
  const random = (below) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  for (const name of Object.keys(FILES)) {
    for (let round = 0; round < 6; round++) {
      const whole = readFileSync(join(dir, name));
      const bytes = whole.subarray(0, 1 + random(round % 2 ? 600 : whole.length));
      for (let change = 0; change < 4; change++) bytes[random(Math.min(bytes.length, 800))] = random(256);
      const { error, usage } = await billed(bytes);
      if (error) expect(error.code).toBe("budget-exceeded");
      else expect(usage.cost).toBeGreaterThan(0);
    }
  }
});

test("a mock's files play, and have the format that was asked for", async () => {
  const formats = {
    speech: ["mp3", "wav", "opus", "aac", "flac"],
    image: ["png", "jpeg", "webp"],
    video: [undefined],
  };
  const names = [];
  for (const [make, each] of Object.entries(formats)) {
    for (const format of each) {
      const making = graph({ [make]: { type: "generate", make, format, prompt: "Hello", model: "any/one" } });
      const result = await runtime.run(making, "", { dryRun: true });
      const file = await runtime.media.get(result.output, { namespace: result.namespace });
      writeFileSync(join(dir, result.output.name), await file.bytes());
      names.push(result.output.name);
    }
  }
  expect(names.map((name) => name.split(".")[1]).join(" ")).toBe("mp3 wav ogg aac flac png jpg webp mp4");
  const inputs = names.map((name) => `-i ${name}`);
  const { stdout, stderr } = await ffmpeg(
    `${inputs.join(" ")} ${names.map((_, at) => `-map ${at}`).join(" ")} -f framecrc -`,
  );
  expect(stderr).toBe("");
  expect(new Set(stdout.match(/^\d+(?=,)/gm)).size).toBe(names.length);
});
