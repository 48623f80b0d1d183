import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loopDesigner } from "@graph/formats";
import { allowedHostsOf } from "@graph/http";
import { type GraphServer, graphServer } from "@graph/server";
import type { Command } from "commander";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { RuntimeFlags } from "../flags.ts";
import { readMockFile } from "../inputs/mock-file.ts";
import { note, warn } from "../print/streams.ts";
import { openBacking } from "./backing.ts";
import { extensions } from "./extensions.ts";
import type { LoopDesignerFlags } from "./loop-designer.ts";
import { checkServedModel } from "./served-model.ts";
import { untilStopped } from "./serving.ts";
import { tokenFrom, withTokenAdvice } from "./token.ts";

export interface ServeFlags extends RuntimeFlags, LoopDesignerFlags {
  port?: number;
  host?: string;
  token?: string | false;
  allowHost?: string[];
  basePath?: string;
  allowCode?: boolean;
  offer?: string[];
  maxRuns?: number;
  maxBody?: number;
  maxUpload?: number;
  uploadsPerDay?: number;
  retain?: string;
  model?: string;
  triggers?: boolean;
}

type Served = Awaited<ReturnType<GraphServer["listen"]>> & { folder: string };

const TOKEN_VARIABLE = "GRAPH_TOKEN";
const DEFAULT_PORT = 8000;
/** A program that ignores SIGTERM must not hold up the exit. What was stored is safe by then. */
const LONGEST_CLOSE_MS = 3000;

/** A browser cannot open the address that stands for all of them. */
const reachable = (url: string): string => url.replace(/\/\/(0\.0\.0\.0|\[::\]):/, "//localhost:");

export async function serveUntilStopped(
  { dir = ".", flags, command, page }: { dir?: string; flags: ServeFlags; command: Command; page?: string },
  announce: (served: Served) => void,
): Promise<ExitCode> {
  const { host, port = DEFAULT_PORT, allowHost: allowedHosts } = flags;
  const token = tokenFrom(flags.token, TOKEN_VARIABLE);
  const { basePath, allowCode, maxRuns, maxBody: maxBodyBytes, model, preset, shell } = flags;
  // These come first, so that a mistake leaves no store and no samples behind.
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw usageError(`There is no folder "${dir}". Name the folder that holds the graphs.`);
  if (shell && !allowCode)
    throw usageError("--shell lets any request run any program, so it needs --allow-code.");
  try {
    allowedHostsOf({ host, token, allowedHosts });
  } catch (error) {
    throw withTokenAdvice(error, token, TOKEN_VARIABLE);
  }

  checkServedModel(flags);

  const stopped = untilStopped();
  const mock = flags.mock === undefined ? undefined : await readMockFile(flags.mock);
  const path = command.getOptionValueSource("store") === "default" ? join(dir, flags.store) : flags.store;
  const backing = await openBacking({ ...flags, store: path, isShared: true });
  // Scripts take the address from the first line, so the rest waits for it.
  let held: (() => void)[] | undefined = [];
  const later = (say: () => void): void => void (held ? held.push(say) : say());
  const server = await graphServer({
    triggers: flags.triggers === true,
    onTrigger: flags.quiet ? undefined : (message) => later(() => note(message)),
    ...{ dir, page, token, allowedHosts, basePath, allowCode, maxRuns, maxBodyBytes, model, preset },
    maxUploadBytes: flags.maxUpload,
    uploadBytesPerDay: flags.uploadsPerDay,
    retain: flags.retain,
    runtime: { ...extensions(), ...backing.options, mock },
    offer: flags.offer,
    designer: shell ? loopDesigner({ shell }) : undefined,
    onWarning: (message) => later(() => warn("server", message)),
  });
  try {
    const { url, signInUrl, ...access } = await server.listen({ host, port });
    announce({
      ...access,
      url: reachable(url),
      signInUrl: () => reachable(signInUrl()),
      folder: resolve(dir),
    });
    for (const say of held) say();
    held = undefined;
    await stopped;
  } catch (error) {
    throw withTokenAdvice(error, token, TOKEN_VARIABLE);
  } finally {
    await Promise.race([server.close(), sleep(LONGEST_CLOSE_MS)]);
    await backing.close();
  }
  return EXIT.done;
}
