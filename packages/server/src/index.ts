export type { FileRow } from "./folder/library.ts";
export type { Site as GraphServer } from "./http/site.ts";
export type { OpenWait, Run, RunRow } from "./runs/history.ts";
export { graphServer, type ServerOptions } from "./server.ts";
