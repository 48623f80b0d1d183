// Imports an engine, runs one node, and prints the bytes that this added to the process: node first-run.mjs ENGINE
const before = process.memoryUsage.rss();
const { firstRun } = await import(`../first-run/${process.argv[2]}.mjs`);
const result = await firstRun();
if (result !== 1) throw new Error(`The first run gave ${result}.`);
console.log(process.memoryUsage.rss() - before);
process.exit();
