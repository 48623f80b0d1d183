import { existsSync, statSync } from "node:fs";
import { constants, type FileHandle, open, readFile, rm, writeFile } from "node:fs/promises";
import { sideFile, withLock } from "./lock.ts";
import { readBytes } from "./text.ts";

// A copy that is renamed into place would lose the file's owner and attributes, and cut off whoever has it open.
// So the file itself is overwritten, and an undo file beside it makes up for a crash in the middle.

/** An undo file has the old and the new size, the old bytes that are written over, and the new bytes. */
const HEADER = 12;
const MOST_READS = 3;

/** Fewer than `length` bytes only at the end of the file. */
export async function bytesAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

async function put(file: FileHandle, bytes: Buffer, from: number, to: number): Promise<void> {
  for (let at = from; at < to; ) at += (await file.write(bytes, at, to - at, at)).bytesWritten;
}

/** Call it with the lock held. If it fails, the file is as it was. */
export async function overwrite(file: FileHandle, path: string, bytes: Buffer): Promise<void> {
  const { size } = await file.stat();
  const covered = await bytesAt(file, 0, Math.min(size, bytes.length));
  const header = Buffer.alloc(HEADER);
  header.writeUIntBE(size, 0, 6);
  header.writeUIntBE(bytes.length, 6, 6);
  const undo = sideFile(path, "undo");
  try {
    await writeFile(undo, [header, covered, bytes], { flag: "wx", mode: 0o600, flush: true });
    // The part that needs room goes first, so that a full disk is met before anything is lost.
    await put(file, bytes, covered.length, bytes.length);
    await put(file, bytes, 0, covered.length);
    await file.truncate(bytes.length);
    await file.datasync();
  } catch (error) {
    await undoUnfinished(path);
    throw error;
  }
  await rm(undo);
}

/** Call it with the lock held. It leaves a file alone that was finished, or that somebody has changed since. */
export async function undoUnfinished(path: string): Promise<void> {
  const undo = sideFile(path, "undo");
  if (!existsSync(undo)) return;
  const saved = await readFile(undo);
  const [size, length] = saved.length < HEADER ? [0, 0] : [saved.readUIntBE(0, 6), saved.readUIntBE(6, 6)];
  const covered = saved.subarray(HEADER, HEADER + Math.min(size, length));
  const bytes = saved.subarray(HEADER + covered.length);
  // If the undo file is itself unfinished, the write never began.
  if (length > 0 && bytes.length === length && existsSync(path)) {
    const file = await open(path, constants.O_RDWR | (constants.O_NOFOLLOW ?? 0));
    try {
      const [now, found] = [await file.stat(), await bytesAt(file, 0, length)];
      const isFinished = now.size === length && found.equals(bytes);
      const isMix =
        now.size >= size &&
        now.size <= Math.max(size, length) &&
        found.every((byte, at) => byte === bytes[at] || byte === covered[at]);
      if (isMix && !isFinished) {
        await put(file, covered, 0, covered.length);
        await file.truncate(size);
        await file.datasync();
      }
    } finally {
      await file.close();
    }
  }
  await rm(undo);
}

/** The file's bytes before or after a write of these tools, and never in the middle of one. */
export async function readWhole(path: string, name: string): Promise<Uint8Array> {
  const undo = sideFile(path, "undo");
  const changedAt = (): bigint => statSync(path, { bigint: true }).ctimeNs;
  for (let tries = 1; ; tries++) {
    const before = changedAt();
    if (existsSync(undo)) break;
    const bytes = await readBytes(path, name);
    // Another program's log may never stand still.
    if (!existsSync(undo) && (before === changedAt() || tries >= MOST_READS)) return bytes;
  }
  return withLock(path, name, async () => {
    await undoUnfinished(path);
    return readBytes(path, name);
  });
}
