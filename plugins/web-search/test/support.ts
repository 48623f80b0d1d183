import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export interface Site {
  port: number;
  url: string;
  /** The path and query of each request so far. */
  requests: string[];
}

/** A server on loopback that lasts for the test. */
export async function serve(listener: RequestListener): Promise<Site> {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url ?? "");
    listener(request, response);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}`, requests };
}

export const sending =
  (type: string, body: string | Uint8Array, status = 200): RequestListener =>
  (_, response) =>
    response.writeHead(status, { "content-type": type }).end(body);

export const redirecting =
  (location: string): RequestListener =>
  (_, response) =>
    response.writeHead(302, { location }).end();
