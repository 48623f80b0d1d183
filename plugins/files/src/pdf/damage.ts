import { getDocumentProxy } from "unpdf";

/** PDFium reads what it can of a damaged page and says nothing, so PDF.js is asked to parse each one strictly. */
export async function damagedPages(bytes: Uint8Array): Promise<Set<number>> {
  const damaged = new Set<number>();
  // PDF.js takes the buffer over, so it gets a copy. It would also write its warnings to stdout.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, stopAtErrors: true });
  try {
    for (let number = 1; number <= pdf.numPages; number++) {
      try {
        await (await pdf.getPage(number)).getTextContent();
      } catch {
        damaged.add(number);
      }
    }
  } finally {
    await pdf.loadingTask.destroy();
  }
  return damaged;
}
