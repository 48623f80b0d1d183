import { isUtf8 } from "node:buffer";
import { contentsOf } from "@graph/plugin-files";
import { GraphError } from "@graph/runtime";
import type { Download } from "./download.ts";
import { htmlToText, type Readable } from "./html.ts";

export interface Page extends Readable {
  /** After redirects. */
  url: string;
  /** Which parts of a PDF are missing from `text`, and why. */
  unread?: string;
}

const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|javascript)$/;

/** Decodes as a browser does: by the byte order mark, then the header, then the `<meta>` tag. */
async function decodeHtml(bytes: Uint8Array, charset?: string): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding.js");
  const { default: sniff } = await import("html-encoding-sniffer");
  const defaultEncoding = isUtf8(bytes) ? "UTF-8" : "windows-1252";
  return legacyHookDecode(bytes, sniff(bytes, { transportLayerEncodingLabel: charset, defaultEncoding }));
}

/** A saved page as readable text. */
export async function readHtml(bytes: Uint8Array): Promise<Readable> {
  return htmlToText(await decodeHtml(bytes));
}

export async function pageOf({ url, status, contentType, bytes }: Download, links: boolean): Promise<Page> {
  if (status < 200 || status > 299) {
    const code = status === 404 || status === 410 ? "missing-page" : "fetch-failed";
    throw new GraphError(code, `${url.href} answered with status ${status}.`);
  }
  const type = contentType.replace(/;.*/s, "").trim().toLowerCase();
  const charset = /;\s*charset="?([^";\s]+)/i.exec(contentType)?.[1];
  const looksLikeHtml =
    type === "" && /^\s*<(!doctype html|html)/i.test(await decodeHtml(bytes.subarray(0, 200)));
  if (type === "text/html" || type === "application/xhtml+xml" || looksLikeHtml)
    return {
      url: url.href,
      ...(await htmlToText(await decodeHtml(bytes, charset), links ? url : undefined)),
    };
  if (/^(image|audio|video|font)\//.test(type))
    throw new GraphError("not-text", `${url.href} is ${type}, and only pages, text and PDFs can be read.`);
  const contents = TEXT_TYPE.test(type)
    ? { text: (await decodeHtml(bytes, charset)).replace(/\r\n?/g, "\n") }
    : await contentsOf(bytes, url.href);
  return { url: url.href, title: "", ...contents };
}
