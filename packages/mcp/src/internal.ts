// For Graph's own packages. Any release may change it.

export { logIn, logOut } from "./client/oauth/login.ts";
export type { ServerEntry } from "./client/options.ts";
