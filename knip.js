import { toolkitFields } from "./scripts/lib/toolkit.js";

export default {
  // A type that an exported signature uses must be nameable.
  ignoreExportsUsedInFile: { interface: true, type: true },
  // A plugin is both its default export and a named one.
  exclude: ["duplicates", "optionalPeerDependencies"],
  ignoreBinaries: ["script", "ffmpeg", "ip"],
  workspaces: {
    ".": {
      entry: [
        "scripts/screenshot.js",
        "bench/{compile,tune,types,validate}.mjs",
        "bench/{engines,first-run,lib}/*.mjs",
      ],
      project: ["scripts/**", "bench/**"],
      // The workspaces' own, which are checked there, the benchmark's peers, and tools that scripts start by path.
      ignoreDependencies: [
        ...Object.keys(toolkitFields().dependencies),
        "@changesets/config",
        "@(langchain|mastra)/.*",
        "esbuild",
        "turbo",
        "publint",
        "@arethetypeswrong/cli",
      ],
      ignoreUnresolved: ["./engine.mjs"],
    },
    "packages/*": {},
    "plugins/*": {},
    // Graphs name these plugins, and tests start those servers.
    "packages/cli": { ignoreDependencies: ["@graph/plugin-(files|shell|web-search)"] },
    "packages/mcp": {
      entry: ["test/fixtures/*.mjs"],
      ignoreDependencies: ["@modelcontextprotocol/server-.*"],
    },
    // Loaded on Windows alone, by a `require` of its own.
    "packages/runtime": { entry: ["test/types/*.ts"], ignoreDependencies: ["cross-spawn"] },
    "packages/codegen": { ignoreDependencies: ["@modelcontextprotocol/sdk"] },
    "packages/formats": { entry: ["test/fixtures/**/*.mjs"] },
    "plugins/retrieval": { entry: ["test/fixtures/**/*.mjs"] },
    "plugins/sqlite": { entry: ["test/{fixtures,processes}/**/*.mjs"] },
    "plugins/temporal": {
      entry: ["src/workflow/index.ts", "test/fixtures/**/*.mjs"],
      ignoreDependencies: ["@temporalio/common"],
    },
  },
};
