import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

async function bundle(path: string): Promise<string> {
  const { outputFiles } = await build({
    stdin: { contents: `export { schedule } from ${JSON.stringify(path)}`, resolveDir: dirname(path) },
    bundle: true,
    write: false,
    format: "cjs",
    platform: "node",
    logLevel: "silent",
  });
  return outputFiles[0]?.text ?? "";
}

/** By URL. A schedule is part of an installed format, so it does not change while the process lives. */
const schedules = new Map<string, Promise<string>>();

/** A format's schedule works on the scheduler's own objects, so its code goes to the workflow, as text. */
export function bundleSchedule(url: string): Promise<string> {
  const source = schedules.get(url) ?? bundle(fileURLToPath(url));
  schedules.set(url, source);
  source.catch(() => schedules.delete(url));
  return source;
}
