import { stripVTControlCharacters, styleText } from "node:util";

// Everything that the command prints goes through here, so nothing reaches a terminal unescaped.

export type Style = "dim" | "bold" | "red" | "green" | "yellow" | "cyan";

const { stdout, stderr } = process;
const writeOut = stdout.write.bind(stdout);
const writeErr = stderr.write.bind(stderr);

let lostOutput: Error | undefined;
// A reader that has had enough, such as `head`, is no fault.
stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") lostOutput ??= error;
});
stderr.on("error", () => {});

/** Control characters other than tab and newline, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** The escapes are JSON's, so JSON stays valid. */
export function printable(text: string): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, escaped);
}

/** For stderr. */
export function styled(text: string, style?: Style): string {
  const hasColor = style !== undefined && stderr.isTTY && stderr.hasColors();
  return hasColor ? styleText(style, printable(text), { validateStream: false }) : printable(text);
}

/** A pipe or a file gets the text exactly. */
export function write(text: string): void {
  if (stdout.writable) writeOut(stdout.isTTY ? printable(text) : text);
}

const asLine = (text: string): string => (text.endsWith("\n") ? text : `${text}\n`);

export function print(text: string): void {
  write(asLine(text));
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Makes each piece only once the reader has had most of those before it. */
export async function writePieces(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) {
    write(piece);
    if (!stdout.writable) return;
    if (stdout.writableNeedDrain) await new Promise((resolve) => writeOut("", resolve));
  }
}

let footer: readonly string[] = [];

function writeAboveFooter(text: string, next = footer): void {
  const erase = footer.length > 0 ? `\r\x1b[${footer.length}A\x1b[J` : "";
  footer = next;
  if (stderr.writable) writeErr(erase + text + next.map(asLine).join(""));
}

/** Replaces the lines that stay below all notes. Each must be `styled`, and fit the terminal's width. */
export function setFooter(lines: readonly string[]): void {
  writeAboveFooter("", lines);
}

/** Leaves the footer on the screen as ordinary lines. */
export function releaseFooter(): void {
  footer = [];
}

export function note(text: string, style?: Style): void {
  writeAboveFooter(asLine(styled(text, style)));
}

export function noteError({ code, message }: { code: string; message: string }): void {
  note(`error ${code}: ${message}`);
}

export function warn(code: string, message: string): void {
  note(`warning ${code}: ${message}`, "yellow");
}

/** Sends what other code writes to a stream, such as a handler's `console.log`, to stderr. Gives the undo. */
export function divert(stream: NodeJS.WriteStream): () => void {
  const original = stream.write;
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const text = printable(stripVTControlCharacters(Buffer.from(chunk).toString()));
    writeAboveFooter(footer.length > 0 ? asLine(text) : text);
    const done = rest.at(-1);
    if (typeof done === "function") process.nextTick(done);
    return true;
  };
  return () => {
    stream.write = original;
  };
}

/** Waits until a slow reader has had everything. False if stdout could not be written. */
export async function flush(): Promise<boolean> {
  const drained = (send: typeof writeOut): Promise<unknown> => new Promise((resolve) => send("", resolve));
  await drained(writeOut);
  // A write's error comes after its callback.
  await new Promise(setImmediate);
  if (lostOutput)
    noteError({ code: "unwritable-file", message: `Cannot write to stdout: ${lostOutput.message}.` });
  await drained(writeErr);
  return !lostOutput;
}
