import { spawn } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { EXIT, type ExitCode } from "../exit-code.ts";

// A protocol on stdio must have it to itself. Loggers and child programs write to the descriptor and not to
// `process.stdout`, and Node cannot redirect one. So the command runs again, with stdio moved to 3 and 4.

export interface Channel {
  input: Readable;
  output: Writable;
}

const MARK = "GRAPH_STDIO_MOVED";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Undefined unless `relaunch` started this process. */
export function ownChannel(): Channel | undefined {
  if (process.env[MARK] !== "1") return undefined;
  delete process.env[MARK];
  return { input: new Socket({ fd: 3, writable: false }), output: new Socket({ fd: 4, readable: false }) };
}

export async function relaunch(): Promise<ExitCode> {
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    stdio: ["ignore", process.stderr, process.stderr, "pipe", "pipe"],
    env: { ...process.env, [MARK]: "1" },
  });
  const [requests, responses] = child.stdio.slice(3) as [Writable, Readable];
  // The child's exit says what went wrong.
  process.stdin.pipe(requests.on("error", () => {}));
  responses.pipe(process.stdout, { end: false });
  process.stdout.on("error", () => child.kill());
  for (const signal of STOP_SIGNALS) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, "close");
  return code ?? EXIT.failed;
}
