// From the end of an utterance to the first audio of its answer, with models on loopback that answer at once.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, watch, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { duration, printHead, printRow, summarize } from "./lib/tables.mjs";

const CLI = fileURLToPath(new URL("../packages/cli/bin/graph.js", import.meta.url));
const [WARM_UP, MEASURED] = [5, 20];
const [RATE, CHUNK_MS, SPEECH_MS, PAUSE_MS] = [48_000, 20, 1000, 700];
const CHUNK = (RATE * CHUNK_MS) / 1000;

/** The leader names a file by `Date.now()`, so this is on that clock. */
const now = () => Date.now();

/** Like a voice, it has overtones and syllables. No two utterances are the same, or a transcript would be reused. */
function utterance(number) {
  return Int16Array.from({ length: (RATE * SPEECH_MS) / 1000 }, (_, at) => {
    const angle = (2 * Math.PI * at) / RATE;
    const voice = [2, 3, 5, 8].reduce((sum, each) => sum + Math.sin(angle * (140 + number) * each), 0);
    return 2500 * voice * Math.abs(Math.sin(angle * 2.25));
  });
}

/** Two seconds of 24,000 samples, which is about what a sentence takes. */
function sentence(number) {
  const header = "524946462477010057415645666d74201000000001000100c05d000080bb0000020010006461746100770100";
  return Buffer.concat([Buffer.from(header, "hex"), Buffer.alloc(96_000, number)]);
}

async function startModels() {
  let count = 0;
  const server = createServer(async (request, response) => {
    await buffer(request);
    const send = (type, body) => response.writeHead(200, { "content-type": type }).end(body);
    if (request.url.endsWith("/speech")) return send("audio/wav", sentence(++count));
    if (!request.url.endsWith("/completions")) return send("application/json", '{"text":"What is new?"}');
    const pieces = ["Not much", " is new.", " Ask again", " later."].map((content, at) => ({
      choices: [{ delta: { content }, finish_reason: at === 3 ? "stop" : null }],
    }));
    return send("text/event-stream", pieces.map((each) => `data: ${JSON.stringify(each)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

/** Of the leader's main thread, which other work on the machine hardly changes. */
const cpuMs = (pid) => Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;

async function converse(dir, socket, pid) {
  let firstAudio;
  let cpuThen;
  let isAnswered = false;
  const watcher = watch(join(dir, "out"), (_, name) => {
    if (/^out-\d+-0001\./.test(name) && !firstAudio) [firstAudio, cpuThen] = [now(), cpuMs(pid)];
    if (/^out-\d+\.txt$/.test(name)) isAnswered = true;
  }).unref();
  // As from a microphone, each chunk is sent when its last sample is due.
  let due = performance.now();
  const send = async (samples) => {
    due += CHUNK_MS;
    await sleep(Math.max(0, due - performance.now()));
    socket.write(new Uint8Array(samples.buffer, samples.byteOffset, samples.byteLength));
  };
  const turns = [];
  for (let number = 0; number < WARM_UP + MEASURED; number++) {
    for (let ms = 0; ms < 500; ms += CHUNK_MS) await send(new Int16Array(CHUNK));
    [firstAudio, isAnswered] = [undefined, false];
    const samples = utterance(number);
    for (let at = 0; at < samples.length; at += CHUNK) await send(samples.subarray(at, at + CHUNK));
    const [ended, cpuBefore] = [now(), cpuMs(pid)];
    while (!isAnswered) {
      if (now() - ended > 60_000) throw new Error("The agent did not answer.");
      await send(new Int16Array(CHUNK));
    }
    const told = Math.max(
      ...readdirSync(join(dir, "in")).map((name) => Number(/(\d+)\.wav$/.exec(name)?.[1] ?? 0)),
    );
    turns.push({
      whole: firstAudio - ended,
      pause: told - ended,
      ours: firstAudio - told,
      cpu: cpuThen - cpuBefore,
    });
  }
  watcher.close();
  return turns;
}

export async function measureSpeech(node) {
  const dir = mkdtempSync(join(tmpdir(), "graph-bench-"));
  const models = await startModels();
  const microphone = createTcpServer({ noDelay: true });
  await once(microphone.listen(0, "127.0.0.1"), "listening");
  const source = {
    input: `tcp://127.0.0.1:${microphone.address().port}`,
    format: "s16le",
    options: { sample_rate: RATE, probesize: 32 },
    video: false,
    pause_ms: PAUSE_MS,
  };
  const agent = { inputs: "in", output: "out", sources: [source], history_limit: 20 };
  const config = {
    models: { m: { provider: { type: "openai", api_base: `http://127.0.0.1:${models.address().port}` } } },
    agents: { a: { ...agent, route: { audio: "m" }, model: "m", answer_in: { speech: "m" } } },
  };
  writeFileSync(join(dir, "config.yaml"), JSON.stringify(config));
  mkdirSync(join(dir, "out"));
  const env = { PATH: process.env.PATH, XDG_RUNTIME_DIR: dir };
  const leader = spawn(node, [CLI, "agents", "leader", "--foreground"], { cwd: dir, env, stdio: "ignore" });
  const exited = once(leader, "exit");
  try {
    const [socket] = await once(microphone, "connection", { signal: AbortSignal.timeout(60_000) }).catch(() =>
      Promise.reject(new Error("The leader opened no stream. Is ffmpeg installed?")),
    );
    const turns = await converse(
      dir,
      socket.on("error", () => {}),
      leader.pid,
    );
    printHead("From the end of speech", "Median", "Slowest", "The leader's first turn");
    for (const [label, key] of [
      ["To the first audio", "whole"],
      [`Until the pause of ${PAUSE_MS} ms is told`, "pause"],
      ["From then on: Graph's share", "ours"],
      ["The leader's CPU time, the pause included", "cpu"],
    ]) {
      const times = turns.slice(WARM_UP).map((turn) => turn[key]);
      printRow(label, ...[summarize(times).median, Math.max(...times), turns[0][key]].map(duration));
    }
  } finally {
    leader.kill();
    await exited;
    models.close();
    microphone.close();
    rmSync(dir, { recursive: true, force: true });
  }
}
