export { type Compiled, compile, defaultOut } from "./compile.ts";
export type { OutputFile } from "./file.ts";
export {
  MANIFEST_FILE,
  type Manifest,
  type ManifestEntry,
  type Outline,
  type Part,
  parseManifest,
  type TargetName,
} from "./manifest.ts";
export type { CompileOptions } from "./target.ts";
export type { Change } from "./writer/changes.ts";
export { readText } from "./writer/disk.ts";
export { compileFile } from "./writer/project.ts";
export { type Written, write } from "./writer/write.ts";
