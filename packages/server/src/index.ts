export type { Site as GraphServer } from "./http/site.ts";
export { graphServer, type ServerOptions } from "./server.ts";
export { type TenantTokens, type TokenInfo, tenantTokens } from "./tenants/tokens.ts";
