import type { Config } from "../config/load.ts";
import type { Catalog } from "../folders/catalog.ts";
import type { Watchers } from "../sources/upkeep.ts";
import type { Flow } from "./cycles.ts";
import type { AgentRunner } from "./runner.ts";

interface Around {
  readonly config: Config;
  readonly runners: AgentRunner[];
  readonly elsewhere: { flows(): readonly Flow[]; onWritten(paths: readonly string[]): void } | undefined;
}

/** The agents besides `agent` that take input from a folder. They are looked up each time, since reloads change them. */
export function watchersOf(colony: Around, catalog: Catalog, agent: string, folder: string): Watchers {
  const here = (): AgentRunner[] =>
    colony.runners.filter(({ mind }) => mind.agent.name !== agent && mind.agent.inputs.includes(folder));
  return {
    // The config has the agents of other hosts before the store has answered.
    exist: () =>
      here().length > 0 ||
      [...colony.config.agents, ...(colony.elsewhere?.flows() ?? [])].some(
        ({ name, inputs }) => name !== agent && inputs.includes(folder),
      ),
    give(path, interrupts) {
      for (const runner of here()) runner.note([path], interrupts);
      colony.elsewhere?.onWritten([path]);
    },
    behindOn: (path) => [
      ...here().flatMap(({ mind: { agent: other } }) =>
        catalog.find(other.name, "user", path)?.state === "pending" ? `The agent "${other.name}"` : [],
      ),
      ...catalog.transfers
        .sendingsOf(path)
        .flatMap(({ host, state }) => (state === "queued" ? `The host "${host}"` : [])),
    ],
    expire(time) {
      for (const runner of here()) runner.sources?.removeRuns(time);
    },
  };
}
