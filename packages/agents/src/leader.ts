import { dirname, join } from "node:path";
import { memoryStore, type RuntimeOptions } from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import { Colony } from "./colony/colony.ts";
import type { Config } from "./config/load.ts";
import { Database } from "./database.ts";
import { Catalog } from "./folders/catalog.ts";
import { FrontEnds } from "./front-ends/supervise.ts";
import { socketPath } from "./socket/client.ts";
import { controlCommands } from "./socket/control.ts";
import { type Command, listen } from "./socket/listen.ts";
import { sessionCommands } from "./socket/sessions.ts";

export interface LeaderOptions {
  /** The store for turns, which the leader closes, and what agents with a `graph` need. Default: a store in memory. */
  runtime?: RuntimeOptions;
  /** By name, commands to run in place of `ag-api-<name>`. They get only `--config` and `--socket`. */
  frontEnds?: Readonly<Record<string, readonly string[]>>;
  log?(line: string): void;
}

export interface Leader {
  readonly socket: string;
  /** Resolves once it has shut down, whoever asked for that. */
  readonly closed: Promise<void>;
  /** Turns in progress are left for the next leader to resume. */
  close(): Promise<void>;
}

/** Runs a config's agents, and takes commands on a socket. Throws `leader-exists` if another leader has that, or the folder. */
export async function startLeader(config: Config, options: LeaderOptions = {}): Promise<Leader> {
  checkOptions("startLeader()", options, ["runtime", "frontEnds", "log"]);
  const { log = () => {}, runtime = {} } = options;
  const { store = memoryStore() } = runtime;
  const home = join(config.dir, ".graph", "agents");
  /** The clean-up for each thing that has been set up. They run in reverse. */
  const undo: (() => unknown)[] = [() => store.close()];
  let changing: Promise<unknown> = Promise.resolve();
  let listener: Awaited<ReturnType<typeof listen>> | undefined;
  let askToClose!: () => void;
  const released = new Promise<void>((resolve) => (askToClose = resolve)).then(async () => {
    await changing;
    for (const step of undo.reverse()) await step();
  });
  const closed = released.then(async () => void (await listener?.drain()));
  const close = (): Promise<void> => askToClose() ?? closed;
  const shutDown = (): Promise<void> => askToClose() ?? released;

  try {
    const socket = socketPath();
    // The system lets go of these locks when the process ends, so no pid or probe is needed to tell a stale socket.
    const lock = new Database(join(dirname(socket), "leader.lock"), ["SELECT 1"], { isExclusive: true });
    undo.push(() => lock.close());
    const catalog = new Catalog(join(home, "state.db"), config.dir);
    undo.push(() => catalog.close());

    const colony = new Colony(config, catalog, { ...runtime, store }, log);
    const frontEnds = new FrontEnds(socket, options.frontEnds ?? {}, log);
    const apply = (next: Config): Promise<void> => {
      const applied = changing.then(async () => {
        for (const warning of next.warnings) log(warning);
        await colony.apply(next);
        await frontEnds.apply(next);
      });
      changing = applied.catch(() => {});
      return applied;
    };
    const commands = Object.entries({
      ...controlCommands({ colony, apply, shutDown }),
      ...sessionCommands(colony, home),
    });
    // No command sees a colony that is half started or half reloaded.
    const queued = commands.map(([name, command]): [string, Command] => [
      name,
      { ...command, run: (args, caller) => changing.then(() => command.run(args, caller)) },
    ]);
    listener = await listen(socket, new Map(queued), log);
    undo.push(listener.stop);
    undo.push(() => Promise.all([colony.close(), frontEnds.apply(config, new Map())]));
    await apply(config);
    await colony.cancelLostChats();
    return { socket, closed, close };
  } catch (error) {
    await close();
    throw error;
  }
}
