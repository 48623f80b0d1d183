import type { Diagnostic } from "@graph/spec";
import { explain, type Refusal } from "./refusals.ts";
import { isLocked, token, untilSignedIn } from "./token.ts";

interface ErrorBody extends Refusal {
  diagnostics?: Diagnostic[];
  revision?: string | null;
  refused?: string[];
}

export class ApiError extends Error {
  /** 0 if the server was not reached. */
  readonly status: number;
  readonly body: ErrorBody;

  constructor(status: number, body: ErrorBody) {
    super(explain(status, body));
    this.status = status;
    this.body = body;
  }
}

/** Sends a request with the token, and throws an `ApiError` unless it succeeds. */
export async function send(url: string, init: RequestInit = {}): Promise<Response> {
  await untilSignedIn();
  const sent = token.get();
  const headers = new Headers(init.headers);
  if (sent) headers.set("authorization", `Bearer ${sent}`);
  const response = await fetch(url, { ...init, headers }).catch((error: unknown) => {
    if (init.signal?.aborted) throw error;
    throw new ApiError(0, {
      detail: 'The server cannot be reached. Check that "graph studio" is still running.',
    });
  });
  if (response.ok) return response;
  // Another tab has handed the token over meanwhile.
  if (response.status === 401 && token.get() && token.get() !== sent) return send(url, init);
  if (response.status === 401) isLocked.set(true);
  throw new ApiError(response.status, await response.json().catch(() => ({})));
}

export async function api<T>(
  method: "GET" | "POST" | "PUT" | "DELETE",
  url: string,
  body?: unknown,
): Promise<T> {
  const content =
    body === undefined ? {} : { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  return (await send(url, { method, ...content })).json().catch(() => {
    throw new ApiError(0, {
      detail: "The server's response was cut off, or replaced on the way. Try again.",
    });
  });
}

export const fileUrl = (path: string): string =>
  `api/files/${path.split("/").map(encodeURIComponent).join("/")}`;

export const runUrl = (id: string, part = ""): string =>
  `api/runs/${encodeURIComponent(id)}${part && `/${part}`}`;
