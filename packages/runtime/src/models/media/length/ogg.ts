import { type Bytes, opusSeconds } from "./bytes.ts";

interface Stream {
  /** How many packets describe it, before those with sound. */
  headers: number;
  packets: number;
  /** The last bytes of those headers. */
  tail: number[];
  /** How long the packet that begins there plays, at most. */
  secondsAt(position: number, stream: Stream): number;
}

const CONTINUES = 1;
const BEGINS = 2;
const TAIL_BYTES = 13;
/**
 * The end of a Vorbis stream's headers, bit by bit, if it has a mode for short blocks and then one for long ones. Each
 * mode is that flag, 32 zeros and a mapping (Vorbis I, section 4.2.4).
 */
const USUAL_MODES = /100000(?:00{32}.{8})(?:10{32}.{8})10{0,7}$/;

/** Opus and Vorbis. The streams of a file may follow one another, so all of them add up. */
export function oggSeconds(bytes: Bytes, start: number): number {
  const streams = new Map<number, Stream | undefined>();
  let seconds = 0;
  for (let page = start; page >= 0 && page + 27 < bytes.length; ) {
    if (bytes.text(page, 4) !== "OggS") {
      page = bytes.all.indexOf(0x4f, page + 1);
      continue;
    }
    const [flags, serial, count] = [bytes.at(page + 5), bytes.number(page + 14, 4), bytes.at(page + 26)];
    let at = page + 27 + count;
    if (flags & BEGINS) streams.set(serial, streamAt(bytes, at));
    const stream = streams.get(serial);
    if (!stream) return Infinity;
    let isStart = !(flags & CONTINUES);
    for (const size of bytes.all.subarray(page + 27, page + 27 + count)) {
      if (isStart) stream.packets++;
      if (stream.packets <= stream.headers)
        stream.tail = [...stream.tail, ...bytes.all.subarray(at, at + size).subarray(-TAIL_BYTES)].slice(
          -TAIL_BYTES,
        );
      else if (isStart && size > 0) seconds += stream.secondsAt(at, stream);
      isStart = size < 255;
      at += size;
    }
    page = at;
  }
  return seconds;
}

function streamAt(bytes: Bytes, at: number): Stream | undefined {
  const fresh = { packets: 0, tail: [] };
  if (bytes.text(at, 8) === "OpusHead")
    return { ...fresh, headers: 2, secondsAt: (packet) => opusSeconds(bytes, packet) };
  if (bytes.text(at, 7) !== "\x01vorbis") return undefined;
  const [sizes, rate] = [bytes.at(at + 28), bytes.view.getUint32(at + 12, true)];
  let isUsual: boolean | undefined;
  return {
    ...fresh,
    headers: 3,
    // A packet gives half of its block. With other modes, each counts as a long one.
    secondsAt(packet, { tail }) {
      isUsual ??= USUAL_MODES.test(tail.map(lowestBitFirst).join(""));
      const isShort = isUsual && (bytes.at(packet) & 2) === 0;
      return 2 ** (isShort ? sizes & 15 : sizes >> 4) / 2 / rate;
    },
  };
}

const lowestBitFirst = (byte: number): string => [...byte.toString(2).padStart(8, "0")].reverse().join("");
