import type { Bytes } from "./bytes.ts";

interface Track {
  isSound: boolean;
  /** Ticks a second. */
  scale: number;
  ticks: number;
  samples: number;
  /** Of a sample in a fragment that does not say. */
  usualTicks: number;
  /** What one sample is sure to play for, whatever the tables say. */
  leastSeconds: number;
}

const HOLDERS = ["moov", "trak", "mdia", "minf", "stbl", "mvex", "moof", "traf"];
const AAC_FRAME = 1024;

/** The longest track of sound, from its tables of samples and from any fragments. */
export function mp4Seconds(bytes: Bytes): number {
  const tracks = new Map<number, Track>();
  const word = (at: number): number => bytes.number(at, 4);
  const trackOf = (id: number): Track => {
    const known = tracks.get(id) ?? {
      isSound: false,
      scale: 0,
      ticks: 0,
      samples: 0,
      usualTicks: 0,
      leastSeconds: 0,
    };
    tracks.set(id, known);
    return known;
  };
  let track = trackOf(0);
  let fragmentTicks = 0;
  for (let at = 0; at + 8 <= bytes.length; ) {
    const [name, isLong] = [bytes.text(at + 4, 4), word(at) === 1];
    const size = isLong ? bytes.number(at + 8, 8) : word(at) || bytes.length - at;
    const body = at + (isLong ? 16 : 8);
    if (size < body - at) return Infinity;
    const end = at + size;
    // The boxes in a holder follow its header, so they are read in turn.
    at = HOLDERS.includes(name) ? body : end;
    const afterTimes = body + (bytes.at(body) === 1 ? 20 : 12);
    if (name === "tkhd") track = trackOf(word(afterTimes));
    else if (name === "mdhd") track.scale = word(afterTimes);
    else if (name === "hdlr") track.isSound ||= bytes.text(body + 8, 4) === "soun";
    else if (name === "stsd" && bytes.text(body + 12, 4) === "mp4a")
      track.leastSeconds = AAC_FRAME / (bytes.number(body + 40, 2) || Infinity);
    else if (name === "stsz") track.samples += word(body + 8);
    else if (name === "stts")
      for (let entry = body + 8; entry + 8 <= end; entry += 8) track.ticks += word(entry) * word(entry + 4);
    else if (name === "trex") trackOf(word(body + 4)).usualTicks = word(body + 12);
    else if (name === "tfhd") {
      const flags = word(body);
      track = trackOf(word(body + 4));
      fragmentTicks =
        flags & 8 ? word(body + 8 + (flags & 1 ? 8 : 0) + (flags & 2 ? 4 : 0)) : track.usualTicks;
    } else if (name === "trun") {
      track.samples += word(body + 4);
      track.ticks += runTicks(bytes, body, end, fragmentTicks);
    }
  }
  let longest = 0;
  for (const { isSound, scale, ticks, samples, leastSeconds } of tracks.values())
    if (isSound) longest = Math.max(longest, ticks / scale, samples * leastSeconds);
  return longest;
}

function runTicks(bytes: Bytes, body: number, end: number, usual: number): number {
  const flags = bytes.number(body, 4);
  if (!(flags & 0x100)) return bytes.number(body + 4, 4) * usual;
  const sizeOf = (...fields: number[]): number => 4 * fields.filter((field) => flags & field).length;
  const step = sizeOf(0x100, 0x200, 0x400, 0x800);
  let ticks = 0;
  for (let at = body + 8 + sizeOf(1, 4); at + step <= end; at += step) ticks += bytes.number(at, 4);
  return ticks;
}
