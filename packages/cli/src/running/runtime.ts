import { setTimeout as sleep } from "node:timers/promises";
import { createRuntime, type Runtime, type RuntimeOptions } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import { advised, hasCode } from "../errors.ts";
import type { RuntimeFlags } from "../flags.ts";
import { warn } from "../print/streams.ts";
import { openBacking } from "./backing.ts";
import { extensions } from "./extensions.ts";
import { shownStore } from "./store-address.ts";

/** A program that ignores SIGTERM must not hold up the exit, which kills it. */
const LONGEST_CLOSE_MS = 500;

export async function withRuntime<T>(
  flags: RuntimeFlags,
  work: (runtime: Runtime) => Promise<T>,
  handlers?: RuntimeOptions["handlers"],
): Promise<T> {
  const mock =
    flags.mock === undefined
      ? undefined
      : await (await import("../inputs/mock-file.ts")).readMockFile(flags.mock, flags.format);
  const backing = await openBacking(flags);
  const runtime = createRuntime({
    ...extensions(flags.format),
    ...backing.options,
    handlers,
    mock,
    dryRun: flags.dryRun,
  });
  try {
    return await work(runtime);
  } catch (error) {
    throw hasCode(error, "unknown-run")
      ? advised(error, `The store is ${shownStore(flags.store)}; --store names another.`)
      : error;
  } finally {
    // What was stored is safe by now, and the result or the error matters more.
    const closing = runtime.close().catch((error) => warn("store-not-closed", messageOf(error)));
    await Promise.race([closing, sleep(LONGEST_CLOSE_MS)]);
    await backing.close();
  }
}
