import type { Bytes } from "./bytes.ts";

// Formats that are a row of frames, each of which says how long it plays.

interface Frame {
  size: number;
  seconds: number;
}

const AAC_RATES = [96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350];
const MPEG_RATES = [44100, 48000, 32000];
/** In kbit/s, from the index 1. */
const BIT_RATES = {
  layer2: [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384],
  layer3: [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
  lowRate: [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
};
/** With more than this outside its frames, a file is of some other kind, and a few bytes look like frames by chance. */
const MOST_STRAY_SHARE = 0.5;

function frameAt(bytes: Bytes, at: number): Frame | undefined {
  if (bytes.at(at) !== 0xff || bytes.at(at + 1) < 0xe0) return undefined;
  const [second, third] = [bytes.at(at + 1), bytes.at(at + 2)];
  if ((second & 0xf6) === 0xf0) {
    const rate = AAC_RATES[(third >> 2) & 15];
    const size = ((bytes.at(at + 3) & 3) << 11) | (bytes.at(at + 4) << 3) | (bytes.at(at + 5) >> 5);
    return rate && size >= 7 ? { size, seconds: (((bytes.at(at + 6) & 3) + 1) * 1024) / rate } : undefined;
  }
  const [version, layer] = [(second >> 3) & 3, 4 - ((second >> 1) & 3)];
  if (version === 1 || (layer !== 2 && layer !== 3)) return undefined;
  const table = version < 3 ? BIT_RATES.lowRate : layer === 2 ? BIT_RATES.layer2 : BIT_RATES.layer3;
  const [kilobits, fullRate] = [table[(third >> 4) - 1], MPEG_RATES[(third >> 2) & 3]];
  if (!kilobits || !fullRate) return undefined;
  const rate = fullRate / (version === 3 ? 1 : version === 2 ? 2 : 4);
  const samples = version < 3 && layer === 3 ? 576 : 1152;
  return {
    size: Math.floor((samples * kilobits * 125) / rate) + ((third >> 1) & 1),
    seconds: samples / rate,
  };
}

/** MP3, MP2 and AAC. As a decoder does, it looks for the next frame after anything else. */
export function mpegSeconds(bytes: Bytes, start: number): number {
  let [at, seconds, stray] = [start, 0, 0];
  while (at < bytes.length && bytes.at(at) === 0) at++;
  if (!frameAt(bytes, at)) return Infinity;
  while (at < bytes.length) {
    const frame = frameAt(bytes, at);
    if (frame) seconds += frame.seconds;
    else stray++;
    at += frame?.size ?? 1;
  }
  return stray > MOST_STRAY_SHARE * (bytes.length - start) ? Infinity : seconds;
}

const FLAC_RATES = [0, 88200, 176400, 192000, 8000, 16000, 22050, 24000, 32000, 44100, 48000, 96000];

/** A frame does not give its size, so each is found by its mark and the checksum of its header. */
export function flacSeconds(bytes: Bytes, start: number): number {
  const rate = bytes.number(start + 18, 3) >> 4;
  let [at, seconds] = [start + 4, 0];
  for (let isLast = false; !isLast; at += 4 + bytes.number(at + 1, 3)) isLast = bytes.at(at) >= 0x80;
  for (at = bytes.all.indexOf(0xff, at); at >= 0; at = bytes.all.indexOf(0xff, at + 1))
    if ((bytes.at(at + 1) & 0xfe) === 0xf8) seconds += flacFrameSeconds(bytes, at, rate);
  return seconds;
}

/** Zero if no frame begins there. */
function flacFrameSeconds(bytes: Bytes, start: number, streamRate: number): number {
  const [sizeCode, rateCode] = [bytes.at(start + 2) >> 4, bytes.at(start + 2) & 15];
  if (sizeCode === 0 || rateCode === 15 || bytes.at(start + 3) >= 0xb0 || bytes.at(start + 3) & 1) return 0;
  // The frame's number is written as UTF-8 is.
  let at = start + 4 + Math.max(1, Math.clz32(~(bytes.at(start + 4) << 24)));
  const take = (length: 1 | 2): number => {
    at += length;
    return (length === 2 ? bytes.at(at - 2) * 256 : 0) + bytes.at(at - 1);
  };
  let samples = sizeCode === 1 ? 192 : sizeCode < 6 ? 144 << sizeCode : 1 << sizeCode;
  if (sizeCode === 6 || sizeCode === 7) samples = take(sizeCode === 6 ? 1 : 2) + 1;
  let rate = FLAC_RATES[rateCode] || streamRate;
  if (rateCode >= 12) rate = rateCode === 12 ? take(1) * 1000 : take(2) * (rateCode === 14 ? 10 : 1);
  let checksum = 0;
  for (const byte of bytes.all.subarray(start, at + 1)) {
    checksum ^= byte;
    for (let bit = 0; bit < 8; bit++) checksum = ((checksum << 1) ^ (checksum & 0x80 ? 7 : 0)) & 0xff;
  }
  // Samples can pass for a header, and a rate that is read from those could be anything.
  return checksum === 0 && (rate === streamRate || rateCode < 12) ? samples / rate : 0;
}
