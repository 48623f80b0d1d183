import { deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { contentsOf, openFiles } from "../src/index.ts";
import { folderOf, type PdfPage, pdfOf, utf16Of } from "./support.ts";

const read = (...pages: (string | PdfPage)[]) => contentsOf(pdfOf(...pages), "a.pdf");

/** A font that is not embedded. */
const composite = (encoding: string, ordering = "Identity", name = "Absent") =>
  `/Subtype /Type0 /BaseFont /${name} /Encoding /${encoding} /DescendantFonts [<< /Type /Font /Subtype /CIDFontType2
    /BaseFont /${name} /CIDSystemInfo << /Registry (Adobe) /Ordering (${ordering}) /Supplement 2 >>
    /FontDescriptor << /Type /FontDescriptor /FontName /${name} /Flags 4 /FontBBox [0 -200 1000 900] /Ascent 900
    /Descent -200 /ItalicAngle 0 /StemV 80 >> >>]`;
const drawn = (hex: string) => `BT /G 12 Tf 50 700 Td <${hex}> Tj ET`;
const codeOf = (at: number) => (at + 1).toString(16).padStart(4, "0");
/** `letters` stand from left to right. */
const shown = (letters: string[]): PdfPage => ({
  drawing: drawn(letters.map((_, at) => codeOf(at)).join("")),
  font: composite("Identity-H"),
  letters,
});
const backwards = (text: string) => [...text].reverse();
const SCAN = "q 612 0 0 792 0 0 cm /I Do Q";

describe("reads", () => {
  test.each([
    ["UniJIS-UCS2-H", "Japan1", utf16Of("東京の天気"), "東京の天気"],
    ["UniJIS-UTF16-V", "Japan1", utf16Of("東京の天気"), "東京の天気"],
    ["90ms-RKSJ-H", "Japan1", "93fa967b", "日本"],
    ["Identity-H", "Japan1", "034b034d", "あい"],
    ["GBK-EUC-H", "GB1", "d6d0cec4", "中文"],
    ["UniGB-UCS2-H", "GB1", utf16Of("北京"), "北京"],
    ["ETen-B5-H", "CNS1", "a4a4a4e5", "中文"],
    ["KSCms-UHC-H", "Korea1", "c7d1b1db", "한글"],
  ])("the predefined encoding %s of %s", async (encoding, ordering, hex, text) => {
    expect(await read("One", { drawing: drawn(hex), font: composite(encoding, ordering) })).toEqual({
      text: `One\n\n${text}`,
    });
  });

  test.each([
    ["Привет, κόσμε 𠮷", [..."Привет, κόσμε 𠮷"]],
    ["สวัสดี हिन्दी", [..."สวัสดี हिन्दी"]],
    ["שלום עולם", backwards("שלום עולם")],
    [
      "המחיר 12.50 של New York היום",
      [...backwards(" היום"), ..."New York", ...backwards(" של "), ..."12.50", ...backwards("המחיר ")],
    ],
    ["They say שלום עולם to us", [..."They say ", ...backwards("שלום עולם"), ..." to us"]],
    ["سلام في", ["في", " ", "م", "لا", "س"]],
    ["سلام", ["\ufee1", "\ufefc", "\ufeb3"]],
    ["office", ["o", "\ufb03", "c", "e"]],
  ])("%s in the order of reading", async (text, letters) => {
    expect(await read(shown(letters))).toEqual({ text });
  });

  test("a right-to-left line that is drawn a letter at a time", async () => {
    const letters = [..."مرحبا بكم"];
    const drawing = letters
      .map((_, at) => `BT /G 12 Tf ${500 - 12 * at} 700 Td <${codeOf(at)}> Tj ET`)
      .join("\n");
    expect(await read({ ...shown(letters), drawing })).toEqual({ text: "مرحبا بكم" });
  });

  test("lines, gaps and turned text", async () => {
    const drawing = `BT /F 12 Tf 50 700 Td [(A) -400 (w) 20 (ell-)] TJ 0 -14 Td (known fact) Tj
      0 1 -1 0 300 300 Tm (Up) Tj 30 0 Td (here) Tj 0 -14 Td (too) Tj ET`;
    expect(await read({ drawing })).toEqual({ text: "A well-\nknown fact\nUp here\ntoo" });
  });

  test("filled fields and notes, but no password", async () => {
    const field = (keys: string) => `<< /Subtype /Widget /FT /Tx /Rect [0 0 99 20] ${keys} >>`;
    const annotations = [
      field(`/T (city) /V <feff${utf16Of("Київ")}>`),
      field("/T (pin) /V (1234) /Ff 8192"),
      "<< /Subtype /FreeText /Rect [0 30 99 50] /Contents (Paid) >>",
    ];
    expect(await read({ drawing: "", pageKeys: `/Annots [${annotations.join(" ")}]` })).toEqual({
      text: "city: Київ\nPaid",
    });
  });

  test("blank pages, logos, bullets and scans that OCR has read, with no complaint", async () => {
    const pages = [
      { drawing: "1 0 0 1 0 0 cm BT /F 12 Tf 14.4 TL ET % nothing" },
      { drawing: "q 50 0 0 50 0 0 cm /I Do Q BT /F 12 Tf 50 700 Td (Title) Tj ET" },
      shown([..."\uf0b7 Item"]),
      { drawing: `${SCAN} BT 3 Tr /F 12 Tf 50 700 Td (Seen) Tj ET` },
    ];
    expect(await read(...pages)).toEqual({ text: "\n\nTitle\n\n\uf0b7 Item\n\nSeen" });
  });
});

describe("reports", () => {
  const lines = Array.from({ length: 60 }, (_, at) => `(Line ${at * 7919}) '`).join("\n");
  const packed = deflateSync(`BT /F 12 Tf 12 TL 50 780 Td ${lines} ET`).toString("latin1");
  const streamKeys = "/Filter /FlateDecode";

  test.each([
    ["a scanned page", { drawing: SCAN }, "page 2 has a picture"],
    ["a scan with a stamp", { drawing: `${SCAN} BT /F 9 Tf 9 9 Td (Page 2) Tj ET` }, "page 2 has a picture"],
    ["outlines", { drawing: "0 0 m 5 9 l 9 0 l f\n".repeat(30) }, "page 2 has a picture"],
    [
      "a font with no map",
      { drawing: drawn("002b00480003004f"), font: composite("Identity-H") },
      "page 2 has a font",
    ],
    ["an unknown encoding", { drawing: drawn("93fa967b"), font: composite("Unheard-H") }, "page 2 has"],
    ["a map with holes", shown([..."o\0ce"]), "page 2 has a font"],
    ["a map to private characters", shown([..."\ue001\ue002\ue003"]), "page 2 has a font"],
    ["a stream that is cut", { drawing: packed.slice(0, 150), streamKeys }, "page 2 has damage"],
    ["a stream that is overwritten", { drawing: "junk".repeat(9), streamKeys }, "has damage"],
    ["an unknown filter", { drawing: packed, streamKeys: "/Filter /FlateDecodx" }, "has damage"],
    [
      "a short stream that is cut",
      {
        drawing: deflateSync("BT /F 12 Tf (Two is here and long) Tj ET").toString("latin1", 0, 25),
        streamKeys,
      },
      "has damage",
    ],
    ["content that is zeroed", { drawing: "\0".repeat(60) }, "page 2 has damage"],
    ["content that ends in a string", { drawing: "BT /F 12 Tf (Two is" }, "page 2 has damage"],
    ["content that is missing", { drawing: "", pageKeys: "/Contents 99 0 R" }, "page 2 has damage"],
    ["content that does not parse", { drawing: "BT /F 12 Tf ) ) Lost) Tj ET" }, "page 2 has damage"],
  ])("%s, and reads the other pages", async (_, page, words) => {
    const { text, unread } = await read("One", page, "Three");
    expect(unread).toContain(words);
    expect(text).toMatch(/One.*Three$/s);
    expect(text).toMatch(/\[Not all of .* was read/);
  });

  test("a file that needs a password", async () => {
    const lock = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (${"o".repeat(32)}) /U (${"u".repeat(32)}) >> /ID [(a) (a)]`;
    const bytes = Buffer.from(String(pdfOf("One")).replace("/Root", `${lock} /Root`));
    await expect(contentsOf(bytes, "a.pdf")).rejects.toThrow("needs a password");
  });

  test("what a search could not see", async () => {
    const files = openFiles({ root: folderOf({ "a.pdf": pdfOf("One", { drawing: SCAN }) }) });
    expect(await files.search({ query: "one" })).toMatchObject({
      matches: [{ text: "One" }],
      skipped: [{ path: "a.pdf", reason: expect.stringContaining("page 2") }],
    });
  });
});
