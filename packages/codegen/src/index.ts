export { type Compiled, compile } from "./compile.ts";
export type { OutputFile } from "./file.ts";
export type { CompileOptions } from "./target.ts";
export type { Change } from "./writer/changes.ts";
export { compileFile } from "./writer/project.ts";
export { type Written, write } from "./writer/write.ts";
