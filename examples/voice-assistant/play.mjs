// Plays each sentence as its file appears in answers/. A new answer cuts off the one before.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, watch } from "node:fs";
import { join } from "node:path";

const folder = process.argv[2] ?? "answers";
const seen = new Set();
let queue = [];
let answer = "";
let player;

function playNext() {
  if (player || queue.length === 0) return;
  player = spawn("ffplay", ["-nodisp", "-autoexit", "-loglevel", "error", queue.shift()], {
    stdio: "inherit",
  });
  player.on("error", ({ message }) => {
    console.error(`ffplay, which comes with ffmpeg, did not start: ${message}`);
    process.exit(1);
  });
  player.on("exit", () => {
    player = undefined;
    playNext();
  });
}

mkdirSync(folder, { recursive: true, mode: 0o700 });
watch(folder, (event, name) => {
  const [, time] = /^out-(\d+)-\d+\.\w+$/.exec(name) ?? [];
  if (event !== "rename" || !time || time < answer || seen.has(name) || !existsSync(join(folder, name)))
    return;
  if (time > answer) {
    [answer, queue] = [time, []];
    seen.clear();
    player?.kill();
  }
  seen.add(name);
  queue.push(join(folder, name));
  playNext();
});
console.log("Say something. Ctrl-C ends the player.");
