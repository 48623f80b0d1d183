// Imports an engine, runs one node, and prints the bytes that this added to the process.
const before = process.memoryUsage.rss();
const { firstRun } = await import("./engine.mjs");
const result = await firstRun();
if (result !== 1) throw new Error(`The first run gave ${result}.`);
console.log(process.memoryUsage.rss() - before);
process.exit();
