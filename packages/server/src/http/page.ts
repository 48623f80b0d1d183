import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { isTokenFile } from "@graph/runtime/internal";
import { html } from "hono/html";
import { getMimeType } from "hono/utils/mime";

/** Styles may be inline, since the editor and the canvas write their own. */
export const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "media-src blob:",
  "font-src 'self' data:",
  "connect-src 'self'",
  "worker-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

/** No segment starts with a dot, so none leads out of the folder. */
const PLAIN_PATH = /^(\/[\w-][\w.-]*)+$/;

/** A file of the built page, or undefined if it has none at this path. */
export async function pageFile(folder: string, path: string): Promise<Response | undefined> {
  const name = path === "/" ? "/index.html" : path;
  const file = join(folder, name);
  const bytes = PLAIN_PATH.test(name) && !isTokenFile(file) && (await readFile(file).catch(() => undefined));
  if (!bytes) return undefined;
  const headers = {
    "Content-Type": getMimeType(name) ?? "application/octet-stream",
    // The bundler puts a hash of the content in these names.
    "Cache-Control": /^\/assets\/.*-[\w-]{8}\.\w+$/.test(name) ? "max-age=31536000, immutable" : "no-cache",
  };
  return new Response(bytes, { headers });
}

/** For a person who has opened the page by a name that the server does not answer to. */
export async function refusalPage(reason: string): Promise<Response> {
  const text = await html`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>This address is not allowed</title>
<body style="max-width: 36em; margin: 15vh auto; padding: 0 24px; font: 15px/1.5 system-ui">
<h1 style="font-size: 20px">This address is not allowed</h1>
<p>${reason}</p>`;
  const headers = { "Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": CONTENT_POLICY };
  return new Response(String(text), { status: 403, headers });
}
