import { once } from "node:events";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { errorInfo, GraphError, messageOf } from "@graph/spec/errors";
import { isObject, type Json, parseExactJson } from "@graph/spec/json";
import { type ChatEvent, socketPath } from "./client.ts";

export interface Caller {
  /** Aborts when the caller hangs up, which cannot be seen once it has half-closed the socket. */
  signal: AbortSignal;
  /** Absent if it speaks AgentGraph's protocol, which has no events. */
  onEvent?(event: ChatEvent): void;
}

export interface Command {
  // biome-ignore lint/suspicious/noExplicitAny: `input` has checked it
  run(args: any, caller: Caller): unknown;
  /** The reply in AgentGraph's protocol. */
  // biome-ignore lint/suspicious/noExplicitAny: what `run` gives
  reply(result: any, args: any): string;
  // biome-ignore lint/suspicious/noExplicitAny: as it was sent
  refusal(error: GraphError, args: any): string;
}

const MOST_BYTES = 64 * 2 ** 20;
const STREAM = '{"Stream":';
const CHECK_MS = 5000;
const LINGER_MS = 1000;

/** One JSON value: up to a half-close, or with `Stream` up to the end of its line. */
function readRequest(socket: Socket): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  return new Promise((resolve, reject) => {
    const finish = (): void => resolve(Buffer.concat(chunks).toString());
    socket.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MOST_BYTES) return reject(new GraphError("too-large", "A command may have at most 64 MB."));
      chunks.push(chunk);
      if (chunk.at(-1) === 0x0a && Buffer.concat(chunks, STREAM.length).toString() === STREAM) finish();
    });
    socket.on("end", finish).on("close", finish);
  });
}

async function serve(socket: Socket, commands: ReadonlyMap<string, Command>): Promise<void> {
  const hungUp = new AbortController();
  const send = (said: object): unknown => socket.writable && socket.write(`${JSON.stringify(said)}\n`);
  let [isStream, args, command] = [false, null as Json, undefined as Command | undefined];
  socket.on("error", () => {}).on("close", () => hungUp.abort());
  try {
    let request = parseExactJson(await readRequest(socket), "The request");
    if (isObject(request) && "Stream" in request) [isStream, request] = [true, request.Stream ?? null];
    if (isStream) socket.on("end", () => hungUp.abort());
    const [name, given = null] = isObject(request) ? (Object.entries(request)[0] ?? []) : [request];
    [command, args] = [commands.get(String(name)), given];
    if (!command)
      throw new GraphError("invalid-call", `There is no command ${JSON.stringify(name)?.slice(0, 80)}.`);
    const result = await command.run(args, {
      signal: hungUp.signal,
      ...(isStream && { onEvent: (event) => send({ event }) }),
    });
    if (isStream) send({ result: result ?? null });
    else socket.write(command.reply(result, args));
  } catch (thrown) {
    const { code, message } = errorInfo(thrown, "invalid-call");
    if (isStream) send({ error: { code, message } });
    else if (socket.writable)
      socket.write(command?.refusal(new GraphError(code, message), args) ?? `Error: ${message}`);
  }
  socket.end();
}

/** The caller must be the only leader, so whatever is at the path is stale. `stop` gives up the path, and `drain` lets the last replies leave. */
export async function listen(
  path: string,
  commands: ReadonlyMap<string, Command>,
  log: (line: string) => void,
): Promise<{ stop(): void; drain(): Promise<unknown> }> {
  const open = new Map<Socket, Promise<unknown>>();
  const bind = async (): Promise<Server> => {
    rmSync(path, { force: true });
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      open.set(socket, new Promise((resolve) => socket.on("close", () => resolve(open.delete(socket)))));
      void serve(socket, commands);
    });
    await once(server.listen(path), "listening");
    chmodSync(path, 0o600);
    return server;
  };
  let server = await bind();
  // Cleaners of temporary folders remove sockets too.
  const timer = setInterval(async () => {
    try {
      if (existsSync(path)) return;
      socketPath();
      server.close();
      server = await bind();
    } catch (error) {
      log(`The socket is gone, and cannot be made again: ${messageOf(error)}`);
    }
  }, CHECK_MS);
  return {
    stop() {
      clearInterval(timer);
      server.close();
    },
    drain() {
      for (const socket of open.keys()) setTimeout(() => socket.destroy(), LINGER_MS).unref();
      return Promise.all(open.values());
    },
  };
}
