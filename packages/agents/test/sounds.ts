export const RATE = 16_000;

/** Samples, as shares of the loudest. */
export type Sound = number[];

const lasting = (seconds: number, sample: (time: number) => number): Sound =>
  Array.from({ length: Math.round(seconds * RATE) }, (_, at) => sample(at / RATE));

export const silence = (seconds: number): Sound => lasting(seconds, () => 0);

export const tone = (seconds: number, hertz: number, level: number): Sound =>
  lasting(seconds, (time) => level * Math.sin(2 * Math.PI * hertz * time));

/** Like a voice, it has overtones, and four syllables in a second. */
export const talk = (seconds: number, level = 0.3): Sound =>
  lasting(seconds, (time) => {
    const voice = [2, 3, 5, 8].reduce((sum, each) => sum + Math.sin(2 * Math.PI * 140 * each * time), 0);
    return (level / 4) * voice * Math.abs(Math.sin(4 * Math.PI * time));
  });

export function hiss(seconds: number, level: number): Sound {
  let seed = 1;
  return lasting(seconds, () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return level * (seed / 2 ** 30 - 1);
  });
}

export const mix = (a: Sound, b: Sound): Sound => a.map((sample, at) => sample + (b[at] ?? 0));

export const samplesOf = (sound: Sound): Buffer =>
  Buffer.from(Int16Array.from(sound, (sample) => Math.max(-1, Math.min(1, sample)) * 32_767).buffer);
