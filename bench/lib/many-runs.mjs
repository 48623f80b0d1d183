// Prints the bytes in use on the heap after each number of runs: node --expose-gc many-runs.mjs COUNT…
import { equal } from "node:assert";
import { chain } from "../engines/graph.mjs";

const run = await chain(5);
let done = 0;
for (const count of process.argv.slice(2)) {
  for (; done < Number(count); done++) equal(await run(), 5);
  globalThis.gc();
  console.log(process.memoryUsage().heapUsed);
}
