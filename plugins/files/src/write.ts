import { mkdirSync, statSync } from "node:fs";
import { constants, type FileHandle, open, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { GraphError } from "@graph/runtime";
import type { Caller } from "./caller.ts";
import { type Encoded, encodedOf, isAscii } from "./encoding.ts";
import { bytesAt, overwrite, undoUnfinished } from "./in-place.ts";
import { withEndingsOf, withLineFeeds, withUsualEndings } from "./line-endings.ts";
import { withLock } from "./lock.ts";
import { MAX_FILE_BYTES } from "./text.ts";

export interface WriteArgs {
  path: string;
  content: string;
  append?: boolean;
  /** The one passage of the file that `content` takes the place of. */
  replace?: string;
}

/** A file that is open and locked. */
interface Target {
  file: FileHandle;
  path: string;
  name: string;
  size: number;
  caller: Caller;
}

/** Enough to tell a file's encoding and line endings. */
const SAMPLE_BYTES = 2 ** 16;
const { O_RDWR, O_CREAT, O_APPEND, O_NOFOLLOW = 0 } = constants;

/** Gives how many bytes the content comes to. `path` has been located, and `args.path` is what a message calls it. */
export async function write(path: string, args: WriteArgs, caller: Caller): Promise<number> {
  const { path: name, content, append = false, replace } = args;
  if (replace !== undefined && (append || replace === ""))
    throw new GraphError("invalid-arguments", '"replace" must have some text, and cannot go with "append".');
  // Nothing is awaited before the lock, so that calls keep their order.
  const found = statSync(path, { throwIfNoEntry: replace !== undefined });
  if (found && !found.isFile()) throw new GraphError("not-a-file", `"${name}" exists and is not a file.`);
  if (found && found.nlink > 1)
    throw new GraphError(
      "hard-link",
      `"${name}" has other names (hard links), which may be outside the root and would change too. Write to a copy.`,
    );
  mkdirSync(dirname(path), { recursive: true });

  return withLock(path, name, async () => {
    caller.signal?.throwIfAborted();
    await undoUnfinished(path);
    const isNew = !statSync(path, { throwIfNoEntry: false });
    const file = await open(path, O_RDWR | O_CREAT | O_NOFOLLOW | (append ? O_APPEND : 0));
    try {
      const target = { file, path, name, size: (await file.stat()).size, caller };
      if (append) return await appendTo(target, content);
      return await (replace === undefined ? rewrite(target, content) : edit(target, replace, content));
    } catch (error) {
      if (isNew && (await file.stat()).size === 0) await rm(path, { force: true });
      throw error;
    } finally {
      await file.close();
    }
  });
}

async function inspect({ file, name, size }: Target, most: number): Promise<Encoded & { bytes: Buffer }> {
  const bytes = await bytesAt(file, 0, Math.min(size, most));
  return { ...encodedOf(bytes, size <= most, name), bytes };
}

const withoutMark = (content: string): string => content.replace(/^\ufeff/, "");

async function appendTo(target: Target, content: string): Promise<number> {
  const { file, path, size, caller } = target;
  // One byte anywhere can show that the file is not UTF-8, which matters only to text that is not ASCII.
  let old = await inspect(target, isAscii(content) ? SAMPLE_BYTES : MAX_FILE_BYTES);
  if (old.bytes.length < size && !old.text.includes("\n")) old = await inspect(target, MAX_FILE_BYTES);
  const earlier = caller.earlierStart(path);
  // What this call wrote earlier has no say in how it is written.
  const start = earlier ?? size;
  const text = withUsualEndings(
    content,
    old.text.slice(0, Math.min(start, old.text.indexOf("\n") + SAMPLE_BYTES)),
  );
  const bytes = old.encode(start === 0 ? text : withoutMark(text));

  // A call that is made again adds only what is not there, which is all of it if the file has been rewritten.
  const there = earlier === undefined ? Buffer.alloc(0) : await bytesAt(file, earlier, bytes.length);
  const done = there.equals(bytes.subarray(0, there.length)) ? there.length : 0;
  if (done === bytes.length) return bytes.length;
  if (done === 0) caller.starts(path, size);
  let written = 0;
  try {
    // One system call, unless the disk fills up, so that no other program's line lands in the middle.
    while (done + written < bytes.length) written += (await file.write(bytes, done + written)).bytesWritten;
  } catch (error) {
    if ((await file.stat()).size === size + written) await file.truncate(size);
    if (done === 0) caller.starts(path, undefined);
    throw error;
  }
  const grown = (await file.stat()).size - size;
  // A program that takes no lock may have got in first.
  if (done === 0 && grown > written)
    caller.starts(path, size + Math.max(0, (await bytesAt(file, size, grown)).indexOf(bytes)));
  caller.appended(path, written);
  return bytes.length;
}

async function rewrite(target: Target, content: string): Promise<number> {
  const { file, path, name, size, caller } = target;
  const old = await inspect(target, MAX_FILE_BYTES);
  const text = withEndingsOf(old.mark.length > 0 ? withoutMark(content) : content, old.text);
  const bytes = Buffer.concat([old.mark, old.encode(text)]);
  const isSame = size === bytes.length && bytes.equals(old.bytes);
  const hasRead = caller.hasRead(path);
  const isRepeated = isSame && caller.earlierStart(path) !== undefined;
  if (hasRead && size > 0 && !isRepeated && !caller.knows(path, size, old.bytes))
    throw new GraphError(
      "file-changed",
      `"${name}" has changed since it was read, and this write would undo that. Read it again, and then write.`,
    );
  if (hasRead) caller.starts(path, 0);
  if (!isSame) await overwrite(file, path, bytes);
  caller.wrote(path, bytes);
  return bytes.length;
}

async function edit(target: Target, replace: string, content: string): Promise<number> {
  const { file, path, name, size, caller } = target;
  if (size > MAX_FILE_BYTES)
    throw new GraphError("too-large", `"${name}" is larger than 32 MB, the most that is edited. Split it.`);
  const old = await inspect(target, MAX_FILE_BYTES);
  const [text, passage, added] = [withLineFeeds(old.text), withLineFeeds(replace), withLineFeeds(content)];
  const length = old.encode(withUsualEndings(content, old.text)).length;
  const at = text.indexOf(passage);
  const looksDone = text.includes(added) && (at < 0 || added.includes(passage));
  if (looksDone && caller.earlierStart(path) !== undefined) return length;
  if (at < 0 || text.includes(passage, at + 1))
    throw new GraphError(
      "invalid-arguments",
      at < 0
        ? `"${name}" does not have the text in "replace". Read the file, and copy the passage exactly.`
        : `"${name}" has the text in "replace" more than once. Give more of what is around it.`,
    );

  const edited = text.slice(0, at) + content + text.slice(at + passage.length);
  const bytes = Buffer.concat([old.mark, old.encode(withEndingsOf(edited, old.text))]);
  const wasKnown = caller.knows(path, size, old.bytes);
  caller.starts(path, at);
  await overwrite(file, path, bytes);
  if (wasKnown) caller.wrote(path, bytes);
  return length;
}
