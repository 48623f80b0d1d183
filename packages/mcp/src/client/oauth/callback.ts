import { listenOn } from "@graph/http";
import { GraphError } from "@graph/runtime";

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];
const PAGE_HEADERS = { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" };

/** Where the browser is sent once the person has answered. */
export interface Callback {
  url: string;
  answer: Promise<URLSearchParams>;
  /** Takes the address that the browser ended at. False if it is not the answer to this login. */
  offer(address: string): boolean;
  close(): Promise<void>;
}

function placeOf(given: string): URL {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url?.protocol === "http:" && LOOPBACK.includes(url.hostname)) return url;
  throw new GraphError(
    "invalid-config",
    '"redirect_uri" must be on this machine, such as http://127.0.0.1:8976/callback.',
  );
}

/** Without a `redirectUri`, it takes any free port. */
export async function openCallback(state: string, redirectUri: string | undefined): Promise<Callback> {
  const place = placeOf(redirectUri ?? "http://127.0.0.1:0/callback");
  let settle: (params: URLSearchParams) => void;
  const answer = new Promise<URLSearchParams>((resolve) => {
    settle = resolve;
  });
  // Any page in the browser can call this port, so a wrong state neither logs in nor ends the wait.
  const answerIn = (address: string): URLSearchParams | undefined => {
    const params = URL.canParse(address, place.href) ? new URL(address, place).searchParams : undefined;
    return params?.get("state") === state && (params.has("code") || params.has("error")) ? params : undefined;
  };
  const { origin, close } = await listenOn(
    (request, response) => {
      const params = answerIn(request.url ?? "");
      if (!params)
        return response.writeHead(400, PAGE_HEADERS).end("This is not the login that Graph waits for.");
      response.on("close", () => settle(params));
      return response.writeHead(200, PAGE_HEADERS).end("Graph has your answer. You can close this page.");
    },
    { host: place.hostname, port: Number(place.port || 80) },
  );
  return {
    url: redirectUri ?? origin + place.pathname,
    answer,
    offer(address) {
      const params = answerIn(address.trim());
      if (params) settle(params);
      return params !== undefined;
    },
    close: () => close(),
  };
}
