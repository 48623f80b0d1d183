export interface Packet {
  kind: "sound" | "picture";
  bytes: Buffer;
}

const KINDS = new Map<string, Packet["kind"]>([
  ["wb", "sound"],
  ["dc", "picture"],
]);

/**
 * Takes apart the AVI that ffmpeg writes to a pipe. Each chunk has a name of four letters, a length, and data that is
 * padded to an even length. A list has a second name in place of data, and then chunks.
 */
export class AviReader {
  #rest: Buffer = Buffer.alloc(0);

  push(data: Buffer): Packet[] {
    const packets: Packet[] = [];
    let bytes = Buffer.concat([this.#rest, data]);
    while (bytes.length >= 8) {
      const name = bytes.toString("latin1", 0, 4);
      const length = name === "RIFF" || name === "LIST" ? 4 : bytes.readUInt32LE(4);
      const end = 8 + length + (length % 2);
      if (bytes.length < end) break;
      const kind = /^\d\d/.test(name) && KINDS.get(name.slice(2));
      if (kind && length > 0) packets.push({ kind, bytes: bytes.subarray(8, 8 + length) });
      bytes = bytes.subarray(end);
    }
    this.#rest = bytes;
    return packets;
  }
}
