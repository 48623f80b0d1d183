export { type Config, loadConfig } from "./config/load.ts";
export { type Leader, type LeaderOptions, startLeader } from "./leader.ts";
