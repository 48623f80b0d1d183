import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { contentsOf, fileError, readBytes, walk } from "@graph/plugin-files";
import { openWeb, readHtml } from "@graph/plugin-web-search";
import { GraphError } from "@graph/runtime";
import { isUrl, nameOf } from "./scope.ts";

export interface Document {
  text: string;
  hasHeadings: boolean;
  /** Which parts are missing from `text`, and why. */
  unread?: string;
}

export interface Source {
  /** A URL, or a path from the graph's folder with forward slashes. */
  name: string;
  /** Whether it was given itself, and not found in a folder. */
  isNamed: boolean;
  read(signal?: AbortSignal): Promise<Document>;
}

export interface Found {
  sources: Source[];
  /** The folders that were looked through, and the sub-folders of them that could not be. */
  folders: string[];
  unreadable: string[];
}

export async function readDocument(path: string, name: string): Promise<Document> {
  const bytes = await readBytes(path, name).catch((error) => Promise.reject(fileError(error, name)));
  if (/\.x?html?$/i.test(path)) return { text: (await readHtml(bytes)).text, hasHeadings: true };
  // In code and settings, a line that starts with # is a comment.
  return { ...(await contentsOf(bytes, name)), hasHeadings: /\.(md|mdx|markdown)$/i.test(path) };
}

function urlSource(given: string, allowed: string[]): Source {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  // The name is stored and shown to models.
  if (!url || url.username || url.password)
    throw new GraphError(
      "invalid-source",
      "A URL to ingest must be well formed, and hold no user name or password.",
    );
  url.hash = "";
  // The host that the user named is allowed even if it is private. One that it redirects to is not.
  const web = openWeb({ allow_private: [...allowed, url.hostname] });
  const read: Source["read"] = async (signal) => ({
    ...(await web.page({ url: url.href }, signal)),
    hasHeadings: true,
  });
  return { name: url.href, isNamed: true, read };
}

/** `dir` is the folder that paths start from. */
export async function findSources(given: readonly string[], dir: string, allowed: string[]): Promise<Found> {
  const sources = new Map<string, Source>();
  const add = (source: Source): unknown =>
    sources.get(source.name)?.isNamed || sources.set(source.name, source);
  const addFile = (path: string, isNamed: boolean): unknown =>
    add({ name: nameOf(path, dir), isNamed, read: () => readDocument(path, nameOf(path, dir)) });
  const folders: string[] = [];
  const unreadable: string[] = [];

  for (const source of given) {
    const path = resolve(dir, source);
    const [scheme] = /^[a-z][a-z\d+.-]+:\/\//i.exec(source) ?? [];
    if (isUrl(source)) add(urlSource(source, allowed));
    else if (scheme)
      throw new GraphError(
        "invalid-source",
        `A URL that starts with ${scheme} cannot be ingested. Give a path, or an http:// or https:// URL.`,
      );
    else if (!(await stat(path).catch(() => undefined))?.isDirectory()) addFile(path, true);
    else {
      folders.push(nameOf(path, dir));
      try {
        for await (const [found, entry] of walk(path, {
          onError: (folder) => unreadable.push(nameOf(folder, dir)),
        }))
          if (entry.isFile()) addFile(found, false);
      } catch {
        unreadable.push(nameOf(path, dir));
      }
    }
  }
  return { sources: [...sources.values()], folders, unreadable };
}
