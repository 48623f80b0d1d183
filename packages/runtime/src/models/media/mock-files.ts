import { GraphError } from "@graph/spec/errors";
import { getOwn, type Json } from "@graph/spec/json";
import { isMedia } from "@graph/spec/plan";
import type { GenerateRequest, MediaBytes } from "../../extensions/provider.ts";
import { bytesOfBase64, fileOfDataUrl } from "../../media/content.ts";
import { typeByEnding, typeOfFile } from "../../media/file-types.ts";
import { isOfKind } from "./files.ts";

/** A moment of silence, or a grey square, in each format. Made with ffmpeg. */
const SAMPLES: Record<string, [mediaType: string, base64: string]> = {
  mp3: [
    "audio/mpeg",
    "/+MYxAAAAANIAAAAAExBTUUzLjEwMFVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVV/+MYxDsAAANIAAAAAFVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVV/+MYxHYAAANIAAAAAFVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVV/+MYxLEAAANIAAAAAFVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVVV",
  ],
  opus: [
    "audio/ogg",
    "T2dnUwACAAAAAAAAAAAAAAAAAAAAAGS5xGoBE09wdXNIZWFkAQE4AUAfAAAAAABPZ2dTAAAAAAAAAAAAAAAAAAABAAAASZW+VAEuT3B1c1RhZ3MGAAAAZmZtcGVnAQAAABQAAABlbmNvZGVyPUxhdmMgbGlib3B1c09nZ1MABPgTAAAAAAAAAAAAAAIAAABBShkFBgcGBgYGBggL5jsjq2AICKyzDsYICKyzDsYICKyzDsYICKyzDsYICKyzDsY=",
  ],
  aac: ["audio/aac", "//FsQAF//AEYIAf/8WxAAX/8ARggBw=="],
  flac: [
    "audio/flac",
    "ZkxhQwAAACICQAJAAAALAAAMAfQA8AAAAyBq0A9H2K1PEgBbIrLKpI94hAAADgYAAABmZm1wZWcAAAAA//gkCADKAAAAznb/+GQIAd/lAAAAzwo=",
  ],
  png: [
    "image/png",
    "iVBORw0KGgoAAAANSUhEUgAAABAAAAAQCAIAAACQkWg2AAAACXBIWXMAAAABAAAAAQBPJcTWAAAAFElEQVR4nGNoIBEwjGoY1TB8NQAAJYSAEGy7FvQAAAAASUVORK5CYII=",
  ],
  jpeg: [
    "image/jpeg",
    "/9j/4AAQSkZJRgABAgAAAQABAAD/2wBDAAgEBAQEBAUFBQUFBQYGBgYGBgYGBgYGBgYHBwcICAgHBwcGBgcHCAgICAkJCQgICAgJCQoKCgwMCwsODg4RERT/xABKAAEAAAAAAAAAAAAAAAAAAAAAAQEAAAAAAAAAAAAAAAAAAAAAEAEAAAAAAAAAAAAAAAAAAAAAEQEAAAAAAAAAAAAAAAAAAAAA/8AAEQgAEAAQAwEiAAIRAAMRAP/aAAwDAQACEQMRAD8AAA//2Q==",
  ],
  webp: ["image/webp", "UklGRiQAAABXRUJQVlA4IBgAAABQAQCdASoQABAAAgA0JaQABHQAAORAAAA="],
  mp4: [
    "video/mp4",
    "AAAAIGZ0eXBpc29tAAACAGlzb21pc28yYXZjMW1wNDEAAALqbW9vdgAAAGxtdmhkAAAAAAAAAAAAAAAAAAAD6AAAA+gAAQAAAQAAAAAAAAAAAAAAAAEAAAAAAAAAAAAAAAAAAAABAAAAAAAAAAAAAAAAAABAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAgAAAjl0cmFrAAAAXHRraGQAAAADAAAAAAAAAAAAAAABAAAAAAAAA+gAAAAAAAAAAAAAAAAAAAAAAAEAAAAAAAAAAAAAAAAAAAABAAAAAAAAAAAAAAAAAABAAAAAABAAAAAQAAAAAAAkZWR0cwAAABxlbHN0AAAAAAAAAAEAAAPoAAAAAAABAAAAAAGxbWRpYQAAACBtZGhkAAAAAAAAAAAAAAAAAABAAAAAQABVxAAAAAAALWhkbHIAAAAAAAAAAHZpZGUAAAAAAAAAAAAAAABWaWRlb0hhbmRsZXIAAAABXG1pbmYAAAAUdm1oZAAAAAEAAAAAAAAAAAAAACRkaW5mAAAAHGRyZWYAAAAAAAAAAQAAAAx1cmwgAAAAAQAAARxzdGJsAAAAuHN0c2QAAAAAAAAAAQAAAKhhdmMxAAAAAAAAAAEAAAAAAAAAAAAAAAAAAAAAABAAEABIAAAASAAAAAAAAAABDExhdmMgbGlieDI2NAAAAAAAAAAAAAAAAAAAAAAAAAAAGP//AAAALmF2Y0MBQsAK/+EAFmdCwArZHsBEAAADAAQAAAMACDxImSABAAVoy4PLIAAAABBwYXNwAAAAAQAAAAEAAAAUYnRydAAAAAAAAAB4AAAAeAAAABhzdHRzAAAAAAAAAAEAAAABAABAAAAAABxzdHNjAAAAAAAAAAEAAAABAAAAAQAAAAEAAAAUc3RzegAAAAAAAAAPAAAAAQAAABRzdGNvAAAAAAAAAAEAAAMaAAAAPXVkdGEAAAA1bWV0YQAAAAAAAAAhaGRscgAAAAAAAAAAbWRpcmFwcGwAAAAAAAAAAAAAAAAIaWxzdAAAAAhmcmVlAAAAF21kYXQAAAALZYiEBXyYoAAgW4A=",
  ],
};
const USUAL = { speech: "wav", image: "png", video: "mp4" };
/** The header of a tenth of a second: 8,000 samples a second, of 16 bits, in one channel. */
const WAV_HEADER = "UklGRmQGAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YUAGAAA=";
const SILENT_BYTES = 1600;

/** What a mock gives for a request: the script's `data:` URL, or else a small file that players open. */
export async function mockFile(
  { make, format }: GenerateRequest,
  scripted: Json | undefined,
): Promise<MediaBytes> {
  if (typeof scripted === "string" && scripted.startsWith("data:")) {
    const file = fileOfDataUrl(scripted, "The scripted file");
    if (!file) throw new GraphError("invalid-mock", 'A data: URL must be like "data:image/png;base64,…".');
    const bytes = new Uint8Array(await file.arrayBuffer());
    return { bytes, mediaType: typeOfFile(bytes, file.type, file.name) };
  }
  if (isMedia(scripted) && !isOfKind(scripted.mediaType, make))
    throw new GraphError(
      "invalid-mock",
      `The node makes ${make}, and the scripted "${scripted.name}" is ${scripted.mediaType}.`,
    );
  if (typeof scripted === "string" && isOfKind(typeByEnding(scripted) ?? "", make))
    throw new GraphError("invalid-mock", `To script a file, write { $file: ${scripted} }.`);
  const sample = getOwn(SAMPLES, format ?? USUAL[make]);
  if (sample) return { bytes: bytesOfBase64(sample[1]), mediaType: sample[0] };
  const header = bytesOfBase64(format === "pcm" ? "" : WAV_HEADER);
  const bytes = new Uint8Array(header.length + SILENT_BYTES);
  bytes.set(header);
  return { bytes, mediaType: format === "pcm" ? "audio/pcm" : "audio/wav" };
}
