import { fork } from "node:child_process";
import { once } from "node:events";
import { environment } from "./setup.mjs";

const WARM_UPS = 7;
const SAMPLES = 9;
// A slow subject gets fewer of both.
const LONGEST_WARM_UP_MS = 2000;
const LONGEST_SAMPLING_MS = 6000;
const FEWEST_SAMPLES = 3;

async function startSampler(node, args, clock) {
  const child = fork(new URL("sampler.mjs", import.meta.url), args, { execPath: node, env: environment });
  const exited = once(child, "exit");
  const failed = exited.then(() => Promise.reject(new Error(`The workload failed: ${args.join(" ")}`)));
  const reply = async () => (await Promise.race([once(child, "message"), failed]))[0];
  await reply();
  return {
    sample() {
      child.send(clock);
      return reply();
    },
    stop() {
      if (child.connected) child.disconnect();
      return exited;
    },
  };
}

/** They take turns, so that a busy spell slows all of them. */
async function inTurns(samplers, fewest, most, longestMs) {
  const takers = samplers.map((sampler) => ({ sampler, samples: [], spent: 0 }));
  for (let round = 0; round < most; round++) {
    for (const taker of takers.filter(({ spent }) => round < fewest || spent < longestMs)) {
      const before = performance.now();
      taker.samples.push(await taker.sampler.sample());
      taker.spent += performance.now() - before;
    }
  }
  return takers.map(({ samples }) => samples);
}

/** The samples of each subject, which is a list of arguments for sampler.mjs. */
export async function sampleEach(node, subjects, clock) {
  const samplers = [];
  try {
    for (const args of subjects) samplers.push(await startSampler(node, args, clock));
    await inTurns(samplers, 1, WARM_UPS, LONGEST_WARM_UP_MS);
    return await inTurns(samplers, FEWEST_SAMPLES, SAMPLES, LONGEST_SAMPLING_MS);
  } finally {
    await Promise.all(samplers.map(({ stop }) => stop()));
  }
}
