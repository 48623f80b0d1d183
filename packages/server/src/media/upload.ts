import { GraphError } from "@graph/spec/errors";

const refused = (problem: string): GraphError => new GraphError("invalid-request", problem);

async function fileInForm(bytes: Uint8Array<ArrayBuffer>, type: string): Promise<File> {
  const form = await new Response(bytes, { headers: { "content-type": type } }).formData().catch(() => {
    throw refused("The body is not the form that its Content-Type says.");
  });
  const [file, another] = form.values();
  if (file instanceof Blob && another === undefined) return file;
  throw refused(
    "A form must have one file and nothing else. Upload each file by itself, and put its name in the address.",
  );
}

/** The file that a request's body is, or that its form holds. */
export async function fileIn({ headers }: Request, body: Uint8Array): Promise<Blob> {
  const bytes = body as Uint8Array<ArrayBuffer>;
  const type = headers.get("content-type") ?? "";
  if ((headers.get("content-encoding") ?? "identity") !== "identity")
    throw refused("An upload cannot have a Content-Encoding. Send the file as it is.");
  if (/^multipart\/form-data/i.test(type)) return fileInForm(bytes, type);
  if (bytes.length === 0) throw refused("The body is empty. Send the file's bytes as the body.");
  // curl says this of any body whose type it is not told.
  return new Blob([bytes], { type: /^application\/x-www-form-urlencoded/i.test(type) ? "" : type });
}

const LARGE_BYTES = 8 * 2 ** 20;

/** A file is copied several times on its way to the store, so large ones take turns. */
export class UploadQueue {
  #last: Promise<unknown> = Promise.resolve();

  store<T>(size: number, work: () => Promise<T>): Promise<T> {
    if (size < LARGE_BYTES) return work();
    const stored = this.#last.then(work);
    this.#last = stored.catch(() => {});
    return stored;
  }
}
