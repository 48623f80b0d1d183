export type { Site as GraphServer } from "./http/site.ts";
export type { FileRow, OpenWait, Run, RunRow } from "./routes/types.ts";
export { graphServer, type ServerOptions } from "./server.ts";
