import { once } from "node:events";
import { explainStartFailure, ProcessTree } from "@graph/runtime/internal";
import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import { LineMarker } from "./line-marker.ts";

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export const MOST_MESSAGE_MB = 16;
const KEPT_CHARACTERS = 2000;
/** How long a server has to end once its input closes. */
const EXIT_GRACE_MS = 300;

/** MCP over a program's stdio. The SDK's own transport ends only the first process, which is often a mere wrapper. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the program can no longer be used, unless it was closed from here. */
  failure: string | undefined;

  readonly #program: Program;
  readonly #buffer = new ReadBuffer({ maxBufferSize: MOST_MESSAGE_MB * 2 ** 20 });
  readonly #marker = new LineMarker(MOST_MESSAGE_MB * 2 ** 20);
  #tree: ProcessTree | undefined;
  #printed = "";
  #isClosing = false;
  #delivered: Promise<unknown> = Promise.resolve();

  constructor(program: Program) {
    this.#program = { ...program, env: { ...getDefaultEnvironment(), ...program.env } };
  }

  /** The end of what it wrote to stderr, less a line that was cut, which may hold half of a secret. */
  get stderrTail(): string {
    const isCut = this.#printed.length >= KEPT_CHARACTERS;
    return (isCut ? this.#printed.replace(/^.*/, "") : this.#printed).trim();
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.#program;
    try {
      this.#tree = new ProcessTree(command, args, { env, cwd });
    } catch (error) {
      this.#noteStartFailure(error);
      throw error;
    }
    const { child } = this.#tree;
    child.stdout.on("data", (chunk: Buffer) => this.#read(chunk));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#printed = (this.#printed + text).slice(-KEPT_CHARACTERS);
    });
    child.on("error", (error) => this.#noteStartFailure(error));
    child.on("close", (code, signal) => {
      if (!this.#isClosing)
        this.failure ??= signal ? `it was ended by ${signal}` : `it exited with code ${code}`;
      this.#deliver(() => this.onclose?.());
    });
    await once(child, "spawn");
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#tree?.child.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await this.#tree?.end(EXIT_GRACE_MS);
  }

  #read(chunk: Buffer): void {
    try {
      this.#buffer.append(this.#marker.push(chunk));
    } catch {
      this.failure ??= `it sent a message of more than ${MOST_MESSAGE_MB} MB`;
      void this.close();
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.#deliver(() => this.onmessage?.(message));
      } catch (error) {
        // Servers do print banners and logs among their messages.
        this.onerror?.(error as Error);
      }
    }
  }

  /**
   * Delivers one message per turn of the event loop: the SDK drops a call's last progress if its result comes in the
   * same turn.
   */
  #deliver(handle: () => void): void {
    this.#delivered = this.#delivered
      .then(handle)
      .catch((error) => this.onerror?.(error))
      .then(() => new Promise(setImmediate));
  }

  #noteStartFailure(error: unknown): void {
    const { command: program, cwd, env } = this.#program;
    this.failure ??= explainStartFailure(error, { program, cwd, env });
  }
}
