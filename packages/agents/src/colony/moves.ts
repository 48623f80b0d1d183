import { statSync } from "node:fs";
import { dirname } from "node:path";
import type { Config } from "../config/load.ts";
import type { Catalog } from "../folders/catalog.ts";

/**
 * For an agent that has moved to this host, it enters as answered the inputs that its old host has had. That host sends
 * back those which it had not answered. Call it before the agent starts.
 */
export function noteMoves({ agents }: Config, host: string | undefined, catalog: Catalog): void {
  const { transfers } = catalog;
  const marks = catalog.elsewhere();
  const wereElsewhere = marks.all();
  catalog.transaction(() => {
    for (const { name, inputs, host: its } of agents) {
      if (its !== host) marks.add(name);
      if (its !== host || !wereElsewhere.has(name)) continue;
      marks.remove(name);
      // A turn that it had begun here before it left has since been taken there.
      catalog.setTurn(name, undefined);
      const had = transfers.paths().flatMap((path) => {
        const stats = inputs.includes(dirname(path)) && statSync(path, { throwIfNoEntry: false });
        const sent = transfers.sendingsOf(path).find(({ state }) => state === "delivered");
        const version = sent ?? transfers.arrival("path", path);
        return stats && version ? { ...version, time: stats.mtimeMs } : [];
      });
      for (const { path, stamp, hash } of had.sort((a, b) => a.time - b.time))
        if (catalog.find(name, "user", path)?.hash !== hash)
          catalog.add(name, { role: "user", path, stamp, hash }, false);
    }
  });
}
