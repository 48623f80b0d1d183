import { GraphError } from "@graph/spec/errors";
import { readBytes } from "./text-file.ts";

/** The first bytes of each kind, in hex. Vendors refuse an image whose stated type is not its real one. */
const SIGNATURES: [RegExp, string][] = [
  [/^89504e47/, "image/png"],
  [/^ffd8ff/, "image/jpeg"],
  [/^47494638/, "image/gif"],
  [/^52494646.{8}57454250/, "image/webp"],
];
const LARGEST_MB = 20;

/** The image as a `data:` URL. */
export async function readImageFile(path: string): Promise<string> {
  const bytes = await readBytes(path, LARGEST_MB);
  const [, mediaType] = SIGNATURES.find(([signature]) => signature.test(bytes.toString("hex", 0, 12))) ?? [];
  if (!mediaType)
    throw new GraphError(
      "invalid-image",
      `"${path}" is not a PNG, JPEG, GIF or WebP image. Convert it to one.`,
    );
  return `data:${mediaType};base64,${bytes.toString("base64")}`;
}
