/** Samples in a second. Each is a 16-bit number, and there is one channel. */
export const SAMPLE_RATE = 16_000;

const SLICE_MS = 20;
const SLICE_BYTES = (SAMPLE_RATE * 2 * SLICE_MS) / 1000;

// These are counted in slices.
/** A sound that stays the same for this long is background noise. */
const NOISE_WINDOW = 250;
const SMOOTHED = 6;
/** Anything shorter is a click, which neither starts speech nor prolongs it. */
const SHORTEST_SOUND = 3;
const SHORTEST_SYLLABLE = 5;
/** Words begin and end more quietly than noise may be, so this much is kept around them. */
const [LEAD, TAIL] = [15, 12];

// These are powers, or ratios of them.
const ABOVE_NOISE = 4;
const BELOW_PEAK = 1 / 5000;
const FAINTEST = 16;

/** Of a filter that takes out most of what is below 200 Hz, such as hum and wind. */
const HIGH_PASS = 0.927;

interface Slice {
  bytes: Buffer;
  power: number;
  noise: number;
}

export interface Utterance {
  samples: Buffer;
  /** From the start of the stream. */
  endMs: number;
}

/** Cuts a stream of samples into utterances. It goes by loudness above the noise, so the gain does not matter. */
export class SpeechCutter {
  readonly #pause: number;
  readonly #longest: number;
  /** Those that may yet be part of an utterance. */
  readonly #slices: Slice[] = [];
  readonly #powers: number[] = [];
  readonly #smoothed: number[] = [];
  #count = 0;
  #rest: Buffer = Buffer.alloc(0);
  #filter = { sample: 0, once: 0, twice: 0 };

  constructor(pauseMs: number, longestMs: number) {
    this.#pause = Math.ceil(pauseMs / SLICE_MS);
    this.#longest = Math.floor(longestMs / SLICE_MS);
  }

  /** Gives the utterances that these samples complete. */
  push(samples: Buffer): Utterance[] {
    const bytes = Buffer.concat([this.#rest, samples]);
    const complete: Utterance[] = [];
    let at = 0;
    for (; at + SLICE_BYTES <= bytes.length; at += SLICE_BYTES) {
      this.#add(bytes.subarray(at, at + SLICE_BYTES));
      complete.push(...this.#cut(false));
    }
    this.#rest = bytes.subarray(at);
    return complete;
  }

  /** Gives what was being said when the stream ended. */
  end(): Utterance[] {
    return this.#cut(true);
  }

  #add(bytes: Buffer): void {
    const power = this.#powerOf(bytes);
    this.#count++;
    this.#slices.push({ bytes, power, noise: 0 });
    if (this.#powers.push(power) > SMOOTHED) this.#powers.shift();
    const mean = this.#powers.reduce((sum, each) => sum + each) / this.#powers.length;
    if (this.#count >= SMOOTHED && this.#smoothed.push(mean) > NOISE_WINDOW) this.#smoothed.shift();
    // A slice's noise is the quietest moment of a window around it, and of those windows the loudest. So a fan that
    // starts or stops is no speech. Until there is a whole window, the stream may have begun in the middle of a word.
    const noise = Math.min(...this.#smoothed);
    for (const slice of this.#slices.slice(-(NOISE_WINDOW + SMOOTHED)))
      slice.noise = this.#count <= NOISE_WINDOW ? noise : Math.max(slice.noise, noise);
  }

  #powerOf(bytes: Buffer): number {
    let { sample, once, twice } = this.#filter;
    let sum = 0;
    for (let at = 0; at < bytes.length; at += 2) {
      const next = bytes.readInt16LE(at);
      const filtered = HIGH_PASS * (once + next - sample);
      twice = HIGH_PASS * (twice + filtered - once);
      once = filtered;
      sample = next;
      sum += twice * twice;
    }
    this.#filter = { sample, once, twice };
    return sum / (bytes.length / 2);
  }

  /** The stretches that stand out from the noise, and from the echo of the loudest one. */
  #sounds(): { start: number; end: number }[] {
    const slices = this.#slices;
    let peak = 0;
    for (let at = SHORTEST_SOUND; at <= slices.length; at++) {
      let held = Infinity;
      for (let back = 1; back <= SHORTEST_SOUND; back++) held = Math.min(held, slices[at - back]?.power ?? 0);
      peak = Math.max(peak, held);
    }
    const least = Math.max(FAINTEST, peak * BELOW_PEAK);
    const sounds = [];
    for (let [start, end] = [0, 0]; end <= slices.length; end++) {
      const slice = slices[end];
      if (slice && slice.power > least && slice.power > slice.noise * ABOVE_NOISE) continue;
      if (end - start >= SHORTEST_SOUND) sounds.push({ start, end });
      start = end + 1;
    }
    return sounds;
  }

  #cut(isOver: boolean): Utterance[] {
    const [slices, sounds] = [this.#slices, this.#sounds()];
    const [first, last] = [sounds[0], sounds.at(-1)];
    if (!first || !last) {
      if (this.#count > NOISE_WINDOW) slices.splice(0, slices.length - LEAD - SHORTEST_SOUND);
      return [];
    }
    const start = Math.max(0, first.start - LEAD);
    const hasPaused = isOver || slices.length - last.end >= this.#pause;
    if (!hasPaused && slices.length - start < this.#longest) return [];
    const end = hasPaused ? Math.min(last.end + TAIL, slices.length) : this.#quietestNearEnd();
    const endMs = (this.#count - slices.length + end) * SLICE_MS;
    const taken = slices.splice(0, end).slice(start);
    if (!sounds.some((sound) => sound.end - sound.start >= SHORTEST_SYLLABLE)) return [];
    return [{ samples: Buffer.concat(taken.map(({ bytes }) => bytes)), endMs }];
  }

  /** Where speech that goes on for too long is cut, which is most likely between two words. */
  #quietestNearEnd(): number {
    const slices = this.#slices;
    let [best, least] = [slices.length, Infinity];
    for (let at = slices.length - Math.floor(this.#longest / 4); at < slices.length - 1; at++) {
      const power = slices.slice(at - 2, at + 2).reduce((sum, slice) => sum + slice.power, 0);
      if (power <= least) [best, least] = [at, power];
    }
    return best;
  }
}
