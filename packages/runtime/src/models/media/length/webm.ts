import { type Bytes, opusSeconds } from "./bytes.ts";

/** Segment, Info, Tracks, TrackEntry, Cluster and BlockGroup. A recorder leaves their sizes open. */
const HOLDERS = [0x18538067, 0x1549a966, 0x1654ae6b, 0xae, 0x1f43b675, 0xa0];
const ID = { scale: 0x2ad7b1, entry: 0xae, number: 0xd7, codec: 0x86, clusterTime: 0xe7 };
const BLOCKS = [0xa3, 0xa1];
const IS_LACED = 6;
/** No codec's frame is longer. */
const FRAME_SECONDS = 0.13;

/** The length of a number whose first byte says it. */
const widthAt = (bytes: Bytes, at: number): number => Math.clz32(bytes.at(at)) - 23;

const valueAt = (bytes: Bytes, at: number, width: number): number =>
  (bytes.at(at) & (0xff >> width)) * 256 ** (width - 1) + bytes.number(at + 1, width - 1);

/** To the end of its last block, or the sum of its Opus packets if that is more. */
export function webmSeconds(bytes: Bytes): number {
  const entries: { number?: number; codec?: string }[] = [];
  const codecs = new Map<number | undefined, string | undefined>();
  let [tick, clusterTime, last, played] = [1e-3, 0, 0, 0];
  for (let at = 0; at + 12 < bytes.length; ) {
    const idWidth = widthAt(bytes, at);
    const sizeWidth = widthAt(bytes, at + idWidth);
    if (idWidth > 4 || sizeWidth > 8) return Infinity;
    const [id, size] = [bytes.number(at, idWidth), valueAt(bytes, at + idWidth, sizeWidth)];
    const body = at + idWidth + sizeWidth;
    at = HOLDERS.includes(id) ? body : body + size;
    const entry = entries.at(-1) ?? {};
    if (id === ID.entry) entries.push({});
    else if (id === ID.scale) tick = bytes.number(body, size) / 1e9;
    else if (id === ID.clusterTime) clusterTime = bytes.number(body, size);
    else if (id === ID.number || id === ID.codec) {
      if (id === ID.number) entry.number = bytes.number(body, size);
      else entry.codec = bytes.text(body, Math.min(size, 6));
      codecs.set(entry.number, entry.codec);
    } else if (BLOCKS.includes(id) && body + 8 < bytes.length) {
      const time = body + widthAt(bytes, body);
      const codec = codecs.get(valueAt(bytes, body, time - body));
      if (!codec?.startsWith("A_")) continue;
      const isLaced = (bytes.at(time + 2) & IS_LACED) !== 0;
      const frames = isLaced ? bytes.at(time + 3) + 1 : 1;
      const lasts = codec === "A_OPUS" && !isLaced ? opusSeconds(bytes, time + 3) : undefined;
      played += lasts ?? 0;
      last = Math.max(
        last,
        (clusterTime + bytes.view.getInt16(time)) * tick + (lasts ?? frames * FRAME_SECONDS),
      );
    }
  }
  return Math.max(last, played);
}
