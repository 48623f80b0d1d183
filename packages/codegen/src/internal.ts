// For Graph's own packages. Any release may change it.

export { defaultOut } from "./compile.ts";
export { MANIFEST_FILE, parseManifest } from "./manifest.ts";
export { readText } from "./writer/disk.ts";
