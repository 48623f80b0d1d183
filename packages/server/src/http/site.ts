import { setTimeout as sleep } from "node:timers/promises";
import { type Access, type Address, guardsOf, hostGuard, listenOn } from "@graph/http";
import type { Store } from "@graph/runtime";
import type { ListenerKind } from "@graph/runtime/internal";
import { checkOptions, GraphError } from "@graph/spec/errors";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { type CallerOptions, Callers } from "../tenants/callers.ts";
import { OPERATOR } from "./caller.ts";
import { asOpenai, failureOf, HttpError, refuse } from "./errors.ts";
import { handlerOf } from "./handler.ts";
import { openapiOf } from "./openapi.ts";
import { CONTENT_POLICY, pageFile, refusalPage } from "./page.ts";
import { type Route, route } from "./route.ts";
import { objectOf, open, text } from "./schema.ts";
import { SignIns } from "./sign-in.ts";

export interface SiteOptions extends CallerOptions {
  /**
   * Every request to the API needs `Authorization: Bearer <token>`. If none is given, `listen` makes one, and `fetch`
   * leaves the check to the app that it is mounted in. `false` lets it listen without one, on loopback alone.
   */
  token?: string | false;
  /** The folder in whose `.graph` a token that is made is kept. Default: the working folder. */
  dir?: string;
  /** The names, besides loopback's, that a request's Host and Origin may have. */
  allowedHosts?: readonly string[];
  /** Where it is mounted, such as `/graphs`, if requests still have that in their path. */
  basePath?: string;
  /** Default 4 MiB. */
  maxBodyBytes?: number;
}

/** `store` has the tenants' tokens. */
type Settings = SiteOptions & { page?: string; store?: Store };

export const SITE_OPTIONS: readonly string[] = [
  "token",
  "dir",
  "allowedHosts",
  "basePath",
  "maxBodyBytes",
  "onWarning",
  "namespaceFor",
];

export interface Listening extends Access {
  url: string;
  /** A new address that opens the `page` signed in. It works once, within ten minutes. */
  signInUrl(): string;
}

export interface Site {
  fetch(request: Request): Promise<Response>;
  listen(address?: Address): Promise<Listening>;
  close(): Promise<void>;
}

export const MAX_BODY_BYTES = 4 * 1024 * 1024;
/** For the last responses to leave before their connections are cut. */
const LINGER_MS = 50;

const HEADERS = Object.entries({
  "Content-Security-Policy": CONTENT_POLICY,
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "same-origin",
  "Cache-Control": "no-store",
});

function withOwnRoutes(routes: readonly Route[]): Route[] {
  const all: Route[] = [
    route({
      method: "get",
      path: "/health",
      summary: "Whether the server is up",
      tenants: "shared",
      isOpen: true,
      gives: { json: open({ status: text }, "status") },
      handle: () => ({ status: "ok" }),
    }),
    route({
      method: "get",
      path: "/openapi.json",
      summary: "This document",
      tenants: "shared",
      gives: { json: objectOf() },
      handle: () => openapiOf(all),
    }),
    ...routes,
  ];
  return all;
}

function appOf(own: readonly Route[], options: Settings & { keptIn?: string }, base: string): Hono {
  const { page, maxBodyBytes = MAX_BODY_BYTES } = options;
  const routes = withOwnRoutes(own);
  const isForeign = hostGuard(options.allowedHosts, { ownPort: true });
  const callers = new Callers(options);

  const signed = routes.flatMap((row) => (row.isSigned ? base + row.path.replace("{id}", "") : []));
  const isSigned = ({ method, path }: { method: string; path: string }): boolean =>
    method === "POST" && signed.some((start) => path.startsWith(start));

  const app = new Hono();
  app.use(async (context, next) => {
    const refusal = isSigned(context.req) ? undefined : isForeign(context.req.raw);
    if (refusal && page && context.req.header("accept")?.startsWith("text/html"))
      return refusalPage(refusal.message);
    refuse(refusal);
    await next();
    const { headers } = context.res;
    for (const [name, value] of HEADERS) if (!headers.has(name)) headers.set(name, value);
    return undefined;
  });
  const patternOf = (path: string): string =>
    base + path.replace(/\{(id|name)\}/g, ":$1").replace("{path}", ":path{.+}");
  for (const row of routes) {
    const handle = handlerOf(row, maxBodyBytes);
    app[row.method](patternOf(row.path), (context) =>
      row.isOpen
        ? handle(context, OPERATOR)
        : callers.serve(context.req.raw, (caller) => handle(context, caller)),
    );
  }
  for (const path of new Set(routes.map((row) => row.path))) {
    const Allow = routes.flatMap((row) => (row.path === path ? row.method.toUpperCase() : [])).join(", ");
    app.all(patternOf(path), () => {
      throw new HttpError("wrong-method", `This route takes ${Allow}.`, {}, { Allow });
    });
  }
  app.notFound(async (context) => {
    const { path, method } = context.req;
    if (page && (method === "GET" || method === "HEAD")) {
      // The page's relative URLs need the slash.
      if (path === base) return context.redirect(`.${base.slice(base.lastIndexOf("/"))}/`);
      const file = path.startsWith(`${base}/`) && (await pageFile(page, path.slice(base.length)));
      if (file) return file;
    }
    throw new GraphError("not-found", `There is no route ${path}. ${base}/openapi.json lists them.`);
  });
  app.onError((error, { req }) => {
    const failure = failureOf(error);
    if (!(error instanceof GraphError))
      options.onWarning?.(`${req.method} ${req.path}: ${failure.body.detail}`);
    const { body, ...init } = req.path.startsWith(`${base}/v1/`) ? asOpenai(failure) : failure;
    return Response.json(body, init);
  });
  return app;
}

/** Puts routes behind the guards. `stop` ends the work that they have begun. */
export function siteOf(
  kind: ListenerKind,
  routes: readonly Route[],
  options: Settings,
  stop?: () => Promise<void>,
): Site {
  const base = `/${options.basePath ?? ""}`.replace(/\/+/g, "/").replace(/\/$/, "");
  if (!/^[\w./~-]*$/.test(base))
    throw new GraphError(
      "invalid-call",
      `A base path has only letters, digits and . _ ~ - /, unlike "${base}".`,
    );
  const app = appOf(routes, options, base);
  const listening: Awaited<ReturnType<typeof listenOn>>[] = [];
  let closing: Promise<unknown> | undefined;
  return {
    fetch: async (request) => app.fetch(request),
    async listen(address = {}) {
      checkOptions("listen()", address, ["host", "port"]);
      const { access, ...guards } = guardsOf(kind, { ...options, host: address.host });
      const signIns = options.page && access.token ? new SignIns(access.token) : undefined;
      const served = signIns ? [...routes, signIns.route] : routes;
      const { fetch } = appOf(served, { ...options, ...guards, token: access.token }, base);
      const server = await listenOn(getRequestListener(fetch, { overrideGlobalObjects: false }), address);
      listening.push(server);
      const url = `${server.origin}${base}/`;
      // A fragment is never sent, so it reaches no proxy's log and no Referer.
      return { url, ...access, signInUrl: () => (signIns ? `${url}#code=${signIns.newCode()}` : url) };
    },
    async close() {
      if (!closing) {
        const stopped = Promise.resolve(stop?.());
        const drain = (): Promise<void> => Promise.allSettled([stopped]).then(() => sleep(LINGER_MS));
        closing = Promise.all([stopped, ...listening.map((server) => server.close(drain))]);
      }
      await closing;
    },
  };
}
