import { build, install } from "./lib/set-up.js";

// The bench imports the built packages.
install();
build();
await import("../bench/run.mjs");
