import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { freePort } from "../../providers/test/calls.ts";
import { startLlamaServer } from "../../providers/test/llama-server.ts";
import { startSpeechServer } from "../../providers/test/speech-server.ts";
import { eventually, Home } from "./support.ts";

const EXAMPLE = join(import.meta.dirname, "../../../examples/voice-assistant");

test("a question that is spoken into an RTMP stream gets a spoken answer from real models", async () => {
  const [speech, chat] = await Promise.all(
    [startSpeechServer(), startLlamaServer("chat", 1024)].map((starting) => {
      onTestFinished(async () => (await starting).stop());
      return starting;
    }) as [ReturnType<typeof startSpeechServer>, ReturnType<typeof startLlamaServer>],
  );
  const input = `rtmp://127.0.0.1:${await freePort()}/live/key`;
  const { realtime_audio: _, ...assistant } = parse(readFileSync(join(EXAMPLE, "config.yaml"), "utf8")).agents
    .assistant;
  const at = ({ baseUrl }: { baseUrl: string }) => ({ provider: { type: "openai", api_base: baseUrl } });
  const home = new Home({
    "config.yaml": {
      models: { ears: at(speech), voice: at(speech), brain: at(chat) },
      agents: { assistant: { ...assistant, sources: [{ input, listen: true }] } },
      // With no chance in it, even so small a model always knows this answer.
      sampling: { temperature: 0, max_len: 24 },
    },
    "bin/ffplay": '#!/bin/sh\nfor last; do :; done\necho "$last" >> played\n',
    "question.wav": await speech.say("What is the capital of France?"),
  });
  await home.start();
  const player = spawn(process.execPath, [join(EXAMPLE, "play.mjs")], { cwd: home.path });
  onTestFinished(() => void player.kill());
  await once(player.stdout, "data");

  // The stream stays open, so only the pause can end the question.
  const args = `-v quiet -re -i question.wav -af adelay=500,apad -c:a aac -f flv ${input}`.split(" ");
  await eventually(async () => {
    const sender = spawn("ffmpeg", args, { cwd: home.path, stdio: "ignore" });
    onTestFinished(() => void sender.kill("SIGKILL"));
    await Promise.race([
      once(sender, "exit"),
      eventually(() => expect(home.names("heard").join()).toContain(".wav")),
    ]);
    expect(sender.exitCode).toBeNull();
  });
  await expect.poll(() => home.log.join("\n"), { timeout: 150_000 }).toContain("Answered in run");

  const names = home.names("answers");
  const sentences = names.filter((name) => name.endsWith(".wav")).map((name) => `answers/${name}`);
  const heard = await Promise.all(sentences.map((name) => speech.hear(readFileSync(home.at(name)))));
  expect(home.read(`answers/${names.at(-1)}`)).toContain("Paris");
  expect(heard.join(" ")).toMatch(/Paris/i);
  await eventually(() => expect(home.read("played").trim().split("\n")).toEqual(sentences));
}, 300_000);
