export type { OutputFile } from "./file.ts";
