import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";

/** The part of Emscripten's module, and of the global `WebAssembly`, that Node's types lack. */
interface Memory {
  HEAPU8: Uint8Array;
  wasmExports: { malloc(size: number): number; free(pointer: number): void };
}
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Instance: new (module: object, imports: object) => object;
};

let compiled: Promise<object> | undefined;

/** An instance of PDFium for one file. Its memory goes with it, and a file that crashes it harms no other. */
export class Pdfium {
  readonly api: WrappedPdfiumModule;
  readonly #memory: Memory;
  readonly #scratch: number;

  private constructor(api: WrappedPdfiumModule) {
    this.api = api;
    this.#memory = api.pdfium as unknown as Memory;
    this.#scratch = this.#memory.wasmExports.malloc(64);
  }

  static async start(): Promise<Pdfium> {
    compiled ??= readFile(createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm")).then(
      WebAssembly.compile,
    );
    const module = await compiled;
    const api = await init({
      instantiateWasm: (imports: object, done: (instance: object, module: object) => void) =>
        done(new WebAssembly.Instance(module, imports), module),
      print() {},
      printErr() {},
    });
    api.PDFiumExt_Init();
    return new Pdfium(api);
  }

  /** Gives 0 if the bytes do not open. */
  open(bytes: Uint8Array): number {
    const pointer = this.#memory.wasmExports.malloc(bytes.length);
    this.#memory.HEAPU8.set(bytes, pointer);
    return this.api.FPDF_LoadMemDocument(pointer, bytes.length, "");
  }

  /** What `call` writes, one number after another, at the address that it is given. Zeros if it fails. */
  numbers(count: number, size: 4 | 8, call: (address: number) => unknown): number[] {
    this.#memory.HEAPU8.fill(0, this.#scratch, this.#scratch + count * size);
    call(this.#scratch);
    const Kind = size === 4 ? Float32Array : Float64Array;
    return Array.from(new Kind(this.#memory.HEAPU8.buffer as ArrayBuffer, this.#scratch, count));
  }

  /** `call` gives the bytes that it needs, and writes UTF-16 with a closing NUL if it has room. */
  text(call: (address: number, bytes: number) => number): string {
    const bytes = call(0, 0);
    if (bytes <= 2) return "";
    const address = this.#memory.wasmExports.malloc(bytes);
    call(address, bytes);
    const text = Buffer.from(this.#memory.HEAPU8.subarray(address, address + bytes - 2)).toString("utf16le");
    this.#memory.wasmExports.free(address);
    return text;
  }
}
