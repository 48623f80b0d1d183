import { Bytes } from "./bytes.ts";
import { flacSeconds, mpegSeconds } from "./frames.ts";
import { mp4Seconds } from "./mp4.ts";
import { oggSeconds } from "./ogg.ts";
import { webmSeconds } from "./webm.ts";

// A cap on cost rests on this. A file's header may leave its length out, as those of browsers and pipes do, or state
// less than a decoder will play. So the sound itself is counted, which libraries that read tags do not do.

const LINEAR_WAVS = [1, 3, 6, 7];
const EXTENSIBLE_WAV = 0xfffe;

/** How long a recording plays, erring on the long side. Infinity if that cannot be told. */
export function secondsOf(file: Uint8Array): number {
  try {
    const seconds = measure(new Bytes(file));
    return seconds > 0 ? seconds : Infinity;
  } catch (error) {
    if (error instanceof RangeError) return Infinity;
    throw error;
  }
}

function measure(bytes: Bytes): number {
  const start = afterTags(bytes);
  const head = bytes.text(start, 12);
  if (/^(RIFF|RF64).{4}WAVE/s.test(head)) return wavSeconds(bytes, start);
  if (head.startsWith("OggS")) return oggSeconds(bytes, start);
  if (head.startsWith("fLaC")) return flacSeconds(bytes, start);
  if (head.startsWith("ftyp", 4)) return mp4Seconds(bytes);
  if (head.startsWith("\x1aE\xdf\xa3")) return webmSeconds(bytes);
  return mpegSeconds(bytes, start);
}

function afterTags(bytes: Bytes): number {
  let at = 0;
  while (bytes.text(at, 3) === "ID3")
    at += 10 + [6, 7, 8, 9].reduce((size, place) => size * 128 + (bytes.at(at + place) & 127), 0);
  return at;
}

/** All that follows the start of the samples counts, whatever size the header gives them. */
function wavSeconds(bytes: Bytes, start: number): number {
  const { view } = bytes;
  let bytesPerSecond = 0;
  for (let at = start + 12; ; at += 8 + 2 * Math.ceil(view.getUint32(at + 4, true) / 2)) {
    const name = bytes.text(at, 4);
    if (name === "data") return (bytes.length - at - 8) / bytesPerSecond;
    if (name !== "fmt ") continue;
    if (bytesPerSecond > 0) return Infinity;
    const field = (offset: number): number => view.getUint16(at + 8 + offset, true);
    if (!LINEAR_WAVS.includes(field(0) === EXTENSIBLE_WAV ? field(24) : field(0))) return Infinity;
    // A-law and mu-law have one byte for each sample.
    const sampleBytes = field(0) === 6 || field(0) === 7 ? 1 : Math.ceil(field(14) / 8);
    bytesPerSecond = view.getUint32(at + 12, true) * field(2) * sampleBytes;
  }
}
