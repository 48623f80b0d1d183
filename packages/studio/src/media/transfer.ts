import type { Media } from "@graph/runtime";
import type { Catalog } from "@graph/server/internal";
import { createContext } from "react";
import { ApiError, api, send } from "../api/client.ts";
import { bytes } from "../ui/format.ts";

/** The run whose namespace has the media below it. Without one, that is the default namespace. */
export const MediaRun = createContext<string | undefined>(undefined);

const queryOf = (fields: Record<string, string | undefined>): URLSearchParams =>
  new URLSearchParams(Object.entries(fields).flatMap(([key, value]) => (value ? [[key, value]] : [])));

const cutOff = (): never => {
  throw new ApiError(0, { detail: "The server's response was cut off. Try again." });
};

export async function upload(file: File, run: string | undefined, signal: AbortSignal): Promise<Media> {
  // A browser that is refused while it still sends reports only a lost connection.
  const { maxUploadBytes } = (await api<Catalog>("GET", "api/catalog")).limits;
  if (file.size > maxUploadBytes)
    throw new Error(`It has ${bytes(file.size)}, and the server takes at most ${bytes(maxUploadBytes)}.`);
  if (file.size === 0) throw new Error("It is empty.");
  const url = `api/media?${queryOf({ name: file.name, run })}`;
  return (await send(url, { method: "POST", body: file, signal })).json().catch(cutOff);
}

/**
 * An `<audio>` or an `<img>` cannot send the token, so the page fetches the bytes. They come back with no type that a
 * browser acts on, since a `blob:` address has this page's origin.
 */
export async function download(id: string, run: string | undefined, signal?: AbortSignal): Promise<Blob> {
  const response = await send(`api/media/${encodeURIComponent(id)}?${queryOf({ run })}`, { signal });
  return new Blob([await response.blob().catch(cutOff)], { type: "application/octet-stream" });
}

/** The browser must have begun to write the file before its address goes. */
const SAVING_MS = 60_000;

export async function save({ id, name }: Media, run: string | undefined): Promise<void> {
  const href = URL.createObjectURL(await download(id, run));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}
