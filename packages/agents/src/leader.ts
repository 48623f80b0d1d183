import { dirname, join } from "node:path";
import { memoryStore, type RuntimeOptions } from "@graph/runtime";
import { checkOptions, GraphError } from "@graph/spec/errors";
import { Colony } from "./colony/colony.ts";
import { hostHere } from "./config/hosts.ts";
import { type Config, sectionsOn } from "./config/load.ts";
import { Database } from "./database.ts";
import { Catalog } from "./folders/catalog.ts";
import { FrontEnds } from "./front-ends/supervise.ts";
import { commandsOnAllHosts, servedCommands, sessionsOnAllHosts } from "./hosts/commands.ts";
import { Hosts } from "./hosts/hosts.ts";
import { socketPath } from "./socket/client.ts";
import { controlCommands } from "./socket/control.ts";
import { type Command, listen } from "./socket/listen.ts";
import { sessionCommands } from "./socket/sessions.ts";

export interface LeaderOptions {
  /** The store for turns, which the leader closes, and what agents with a `graph` need. Default: a store in memory. */
  runtime?: RuntimeOptions;
  /** By name, commands to run in place of `ag-api-<name>`. They get only `--config` and `--socket`. */
  frontEnds?: Readonly<Record<string, readonly string[]>>;
  /** Which of the config's hosts this leader is. Default: the one with the machine's name. */
  host?: string;
  log?(line: string): void;
}

export interface Leader {
  readonly socket: string;
  /** Set if the colony spans machines. */
  readonly host?: string;
  /** Resolves once it has shut down, whoever asked for that. It has an error if another leader has taken its host. */
  readonly closed: Promise<GraphError | undefined>;
  /** Turns in progress are left for the next leader to resume. */
  close(): Promise<void>;
}

/** Runs a config's agents, and takes commands on a socket. Throws `leader-exists` if another leader has that, or the folder. */
export async function startLeader(config: Config, options: LeaderOptions = {}): Promise<Leader> {
  checkOptions("startLeader()", options, ["runtime", "frontEnds", "host", "log"]);
  const { log = () => {}, runtime = {} } = options;
  const { store = memoryStore() } = runtime;
  const home = join(config.dir, ".graph", "agents");
  /** The clean-up for each thing that has been set up. They run in reverse. */
  const undo: (() => unknown)[] = [];
  let hosts: Hosts | undefined;
  let replaced: GraphError | undefined;
  let changing: Promise<unknown> = Promise.resolve();
  let listener: Awaited<ReturnType<typeof listen>> | undefined;
  let askToClose!: () => void;
  const released = new Promise<void>((resolve) => (askToClose = resolve)).then(async () => {
    await changing;
    for (const step of undo.reverse()) await step();
    // Another host that asked for the shutdown gets its reply through the store.
    if (!hosts) await store.close();
  });
  const closed = released.then(async () => {
    await Promise.all([listener?.drain(), hosts?.close()]);
    return replaced;
  });
  const close = async (): Promise<void> => askToClose() ?? void (await closed);
  const shutDown = (): Promise<void> => askToClose() ?? released;

  try {
    const host = hostHere(config.placement, options.host);
    const socket = socketPath();
    // The system lets go of these locks when the process ends, so no pid or probe is needed to tell a stale socket.
    const lock = new Database(join(dirname(socket), "leader.lock"), ["SELECT 1"], { isExclusive: true });
    undo.push(() => lock.close());
    const file = join(home, "state.db");
    const catalog = new Catalog(file, config.dir);
    undo.push(() => catalog.close());

    const colony = new Colony(config, catalog, { ...runtime, store }, log, host);
    const frontEnds = new FrontEnds(socket, options.frontEnds ?? {}, log);
    const apply = (next: Config): Promise<void> => {
      const applied = changing.then(async () => {
        if (next.placement?.colony !== config.placement?.colony)
          throw new GraphError(
            "invalid-config",
            'A reload cannot change "colony", or whether the agents have hosts. Shut the leader down, and start it again.',
          );
        for (const warning of next.warnings) log(warning);
        await colony.apply(next);
        await frontEnds.apply(next, sectionsOn(host, next));
      });
      changing = applied.catch(() => {});
      return applied;
    };
    // No command sees a colony that is half started or half reloaded.
    const inTurn =
      (run: Command["run"]): Command["run"] =>
      (args, caller) =>
        changing.then(() => run(args, caller));
    const control = controlCommands({ colony, apply, shutDown });
    if (host !== undefined) {
      const onReplaced = (error: GraphError): void => {
        replaced = error;
        askToClose();
      };
      hosts = new Hosts({ host, store, catalog, file, colony, onReplaced, log });
      undo.push(hosts.leave.bind(hosts));
      await hosts.claim();
    }
    const commands = hosts
      ? {
          ...commandsOnAllHosts(control, hosts, config.dir),
          ...sessionCommands(colony, home, sessionsOnAllHosts(hosts, colony)),
        }
      : { ...control, ...sessionCommands(colony, home) };
    const queued = Object.entries(commands).map(([name, command]): [string, Command] => [
      name,
      { ...command, run: inTurn(command.run) },
    ]);
    listener = await listen(socket, new Map(queued), log);
    undo.push(listener.stop);
    undo.push(() => Promise.all([colony.close(), frontEnds.apply(config, new Map())]));
    if (hosts) undo.push(hosts.stop.bind(hosts));
    await apply(config);
    await colony.cancelLostChats();
    hosts?.serve(
      new Map([...servedCommands(control, hosts, colony)].map(([name, run]) => [name, inTurn(run)])),
    );
    return { socket, host, closed, close };
  } catch (error) {
    await close();
    throw error;
  }
}
