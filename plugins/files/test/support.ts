import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export type Contents = Record<string, string | Uint8Array>;

export function put(folder: string, files: Contents): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A temporary folder that lasts for the test. */
export function folderOf(files: Contents = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "graph-plugin-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  put(folder, files);
  return folder;
}

export interface PdfPage {
  /** Its content, with a byte for each character. `/F` is Helvetica, `/G` is `font` and `/I` a picture. */
  drawing: string;
  /** More keys for the content's stream, and for the page. */
  streamKeys?: string;
  pageKeys?: string;
  font?: string;
  /** What `font` gets as its ToUnicode map: the text for each code from 1 up. */
  letters?: string[];
}

const streamOf = (data: string, keys = ""): string =>
  `<< /Length ${data.length} ${keys} >>\nstream\n${data}\nendstream`;
export const utf16Of = (text: string): string => Buffer.from(text, "utf16le").swap16().toString("hex");

function mapOf(letters: string[]): string {
  const pairs = letters.map((text, at) => `<${(at + 1).toString(16).padStart(4, "0")}> <${utf16Of(text)}>`);
  return `/CIDInit /ProcSet findresource begin 12 dict begin begincmap
    1 begincodespacerange <0000> <ffff> endcodespacerange
    ${pairs.length} beginbfchar ${pairs.join("\n")} endbfchar endcmap end end`;
}

/** A text stands for a page with that one line. */
export function pdfOf(...given: (string | PdfPage)[]): Buffer {
  const pages = given.map((page) =>
    typeof page === "string" ? { drawing: `BT /F 12 Tf 50 700 Td (${page}) Tj ET` } : page,
  );
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [] >> >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${5 + 3 * at} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    streamOf("x", "/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8"),
    ...pages.flatMap(({ drawing, streamKeys, pageKeys = "", font, letters }: PdfPage, at) => {
      const own = font ? `/G << /Type /Font ${font} ${letters ? `/ToUnicode ${7 + 3 * at} 0 R` : ""} >>` : "";
      const resources = `<< /Font << /F 3 0 R ${own} >> /XObject << /I 4 0 R >> >>`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources ${resources} ${pageKeys.startsWith("/Contents") ? "" : `/Contents ${6 + 3 * at} 0 R`} ${pageKeys} >>`,
        streamOf(drawing, streamKeys),
        streamOf(mapOf(letters ?? [])),
      ];
    }),
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`;
  return Buffer.from(body + table + trailer, "latin1");
}
