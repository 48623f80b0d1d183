/** A file with the ways to read it. A number past its end throws a RangeError. */
export class Bytes {
  readonly all: Uint8Array;
  readonly view: DataView;
  readonly length: number;

  constructor(all: Uint8Array) {
    this.all = all;
    this.view = new DataView(all.buffer, all.byteOffset, all.length);
    this.length = all.length;
  }

  /** Zero past the end. */
  at(position: number): number {
    return this.all[position] ?? 0;
  }

  text(position: number, length: number): string {
    return String.fromCharCode(...this.all.subarray(position, position + length));
  }

  /** An unsigned number, with its highest byte first. */
  number(position: number, length: number): number {
    let value = 0;
    for (let at = position; at < position + length; at++) value = value * 256 + this.view.getUint8(at);
    return value;
  }
}

const OPUS_FRAME_MS = [
  ...[10, 20, 40, 60, 10, 20, 40, 60, 10, 20, 40, 60, 10, 20, 10, 20],
  ...[2.5, 5, 10, 20],
];

/** The first bytes of an Opus packet say how long it plays (RFC 6716, section 3.1). */
export function opusSeconds(bytes: Bytes, position: number): number {
  const [setting, code] = [bytes.at(position) >> 3, bytes.at(position) & 3];
  const frames = code === 3 ? bytes.at(position + 1) & 63 : Math.min(code + 1, 2);
  return (frames * (OPUS_FRAME_MS[setting < 16 ? setting : 16 + (setting & 3)] as number)) / 1000;
}
