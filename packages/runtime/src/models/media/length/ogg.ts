import { type Bytes, opusSeconds } from "./bytes.ts";

interface Stream {
  /** How long the packet that begins there plays, at most. */
  secondsAt(position: number): number;
  /** The packets that describe it, and are yet to come. */
  headers: number;
}

const CONTINUES = 1;
const BEGINS = 2;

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
      if (isStart && stream.headers-- <= 0) seconds += stream.secondsAt(at);
      isStart = size < 255;
      at += size;
    }
    page = at;
  }
  return seconds;
}

function streamAt(bytes: Bytes, at: number): Stream | undefined {
  if (bytes.text(at, 8) === "OpusHead")
    return { headers: 2, secondsAt: (packet) => opusSeconds(bytes, packet) };
  if (bytes.text(at, 7) !== "\x01vorbis") return undefined;
  // A packet gives at most half of the longer of two blocks.
  const most = 2 ** (bytes.at(at + 28) >> 4) / 2 / bytes.view.getUint32(at + 12, true);
  return { headers: 3, secondsAt: () => most };
}
