import { constants } from "node:os";
import { GraphError } from "@graph/runtime";

type Fault = (path: string, detail: string) => GraphError;

export const locked: Fault = (path) =>
  new GraphError(
    "store-locked",
    `Another program keeps ${path} locked. End its transaction or close it, and try again.`,
  );

const full: Fault = (path) =>
  new GraphError(
    "store-full",
    `There is no room to write to ${path}. What was stored is intact: free some disk space, and try again.`,
  );

export const corrupt: Fault = (path, detail) =>
  new GraphError(
    "store-corrupt",
    `${path} is damaged, or is not a database (${detail}). Restore it from a backup, or choose another path.`,
  );

const unwritable: Fault = (path, detail) =>
  new GraphError(
    "store-unwritable",
    `${path} cannot be written (${detail}). Choose a file that you may write, in a folder that you may write.`,
  );

const failed: Fault = (path, detail) =>
  new GraphError("store-failed", `${path} could not be used (${detail}). Check its disk, and try again.`);

/** The binding leaves the result code out of some errors, so these go by SQLite's text for each code. */
const BY_MESSAGE: readonly [RegExp, Fault][] = [
  [/database is locked|locking protocol/, locked],
  [/database or disk is full/, full],
  [/malformed|not a database|unsupported file format|no such (table|column)/, corrupt],
  [/readonly database|unable to open database|permission denied/, unwritable],
];

const { ENOSPC, EDQUOT, EFBIG } = constants.errno;
const NO_ROOM = [ENOSPC, EDQUOT, EFBIG];

interface Thrown extends Error {
  /** From `node:zlib`. */
  code?: unknown;
  /** From `node:fs`. */
  syscall?: string;
  errno?: number;
  /** From SQLite. */
  systemErrno?: number;
}

/** Words what SQLite or the file system threw. Our own errors pass through. */
export function explain(thrown: unknown, path: string): GraphError {
  if (GraphError.is(thrown)) return thrown;
  const error = faultOf(thrown as Thrown)(path, (thrown as Thrown).message);
  error.cause = thrown;
  return error;
}

function faultOf({ name, code, message, syscall, errno = 0, systemErrno = -errno }: Thrown): Fault {
  // Only stored JSON is ever parsed or decompressed.
  if (name === "SyntaxError" || /^(ERR__ERROR_FORMAT|Z_BUF_ERROR)/.test(String(code))) return corrupt;
  const known = BY_MESSAGE.find(([pattern]) => pattern.test(message));
  if (known) return known[1];
  if (NO_ROOM.includes(systemErrno)) return full;
  return syscall === undefined ? failed : unwritable;
}

export function isCorrupt(thrown: unknown): boolean {
  return faultOf(thrown as Thrown) === corrupt;
}

export function isLocked(thrown: unknown): boolean {
  return faultOf(thrown as Thrown) === locked;
}
