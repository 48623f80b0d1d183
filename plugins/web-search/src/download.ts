import { isIP, type LookupFunction } from "node:net";
import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Response } from "undici";
import type { Guard } from "./addresses.ts";

export interface Download {
  /** After redirects. */
  url: URL;
  status: number;
  contentType: string;
  /** Empty unless the status is 2xx. */
  bytes: Uint8Array;
}

export interface DownloadOptions {
  guard: Guard;
  accept: string;
  timeoutSeconds: number;
  maxBytes: number;
  signal: AbortSignal | undefined;
}

const MOST_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

export function webAddress(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    throw new GraphError("invalid-url", `"${text}" is not a URL that starts with http:// or https://.`);
  if (url.username || url.password)
    throw new GraphError(
      "invalid-url",
      `The URL at ${url.host} holds a user name or password. Leave them out.`,
    );
  url.hash = "";
  return url;
}

/** A GET, in which every hop passes the guard. */
export async function download(first: URL, options: DownloadOptions): Promise<Download> {
  const { Agent, fetch } = await import("undici");
  const timeout = AbortSignal.timeout(Math.ceil(options.timeoutSeconds * 1000));
  const signal = options.signal ? AbortSignal.any([options.signal, timeout]) : timeout;
  const headers = { accept: options.accept, "user-agent": "Mozilla/5.0 (compatible; graph-web-search)" };
  let url = first;
  try {
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const addresses = await unlessAborted(options.guard(url.hostname), signal);
      // The socket gets the addresses that were checked. A second lookup could give others.
      const dispatcher = new Agent({ connect: { lookup: fixedLookup(addresses) }, autoSelectFamily: true });
      try {
        const response = await fetch(url, { dispatcher, headers, signal, redirect: "manual" });
        const { status, ok } = response;
        const location = REDIRECTS.includes(status) ? response.headers.get("location") : null;
        if (location === null) {
          const bytes = ok ? await bodyOf(response, url, options.maxBytes) : new Uint8Array();
          return { url, status, contentType: response.headers.get("content-type") ?? "", bytes };
        }
        // Headers arrive as Latin-1, and servers send UTF-8.
        url = webAddress(Buffer.from(location, "latin1").toString(), url);
      } finally {
        await dispatcher.destroy();
      }
    }
  } catch (error) {
    options.signal?.throwIfAborted();
    if (GraphError.is(error)) throw error;
    if (timeout.aborted)
      throw new GraphError("timeout", `${url.host} did not finish answering in ${options.timeoutSeconds} s.`);
    const cause = (error as Error).cause ?? error;
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    throw new GraphError("fetch-failed", `Cannot fetch from ${url.host}: ${reason}.`);
  }
  throw new GraphError("fetch-failed", `${first.host} redirected more than ${MOST_REDIRECTS} times.`);
}

function fixedLookup(addresses: string[]): LookupFunction {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  // With autoSelectFamily, Node always asks for all of them.
  return (_host, _options, done) => process.nextTick(done, null, all);
}

/** A name lookup cannot be cancelled, but it need not be waited for. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Counts bytes as they are unpacked, since a small compressed body can be huge. */
async function bodyOf(response: Response, url: URL, maxBytes: number): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes)
      throw new GraphError("too-large", `The page at ${url.host} is larger than max_bytes, ${maxBytes}.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
