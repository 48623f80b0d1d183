import { addRun } from "@graph/evals/internal";
import { advised, hasCode } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { StoreFlags } from "../flags.ts";
import { shortPath } from "../print/command-line.ts";
import { print, printable, printJson } from "../print/streams.ts";
import { extensions } from "../running/extensions.ts";
import { openStore } from "../running/store.ts";
import { shownStore } from "../running/store-address.ts";
import { supervise } from "../running/supervise.ts";

export default async function addRunCommand(
  id: string,
  files: string[],
  flags: StoreFlags,
): Promise<ExitCode> {
  const store = await openStore(flags);
  const outcome = await supervise(() => addRun(files, store, id, extensions()))
    .catch((error) => {
      throw hasCode(error, "unknown-run")
        ? advised(error, `The store is ${shownStore(flags.store)}; --store names another.`)
        : error;
    })
    .finally(() => store.close?.());
  const { added, file, line, empty, hidden, leftOut } = outcome;
  const place = `line ${line} of ${shortPath(file)}`;
  const lines = [
    added
      ? `Added run ${id} as ${place}.`
      : `The input of run ${id} is on ${place} already, so nothing was added.`,
  ];
  if (empty.length > 0)
    lines.push(`Left empty for you to label: ${empty.join(", ")}. A row with no label is not scored.`);
  if (added) lines.push("The row is a copy, which stays if the run is pruned or erased.");
  if (added && hidden) lines.push("Its input had a credential, which was replaced.");
  if (added && leftOut.length > 0)
    lines.push(`A row has only the input, and not the run's ${leftOut.join(" or ")}.`);
  if (flags.json) printJson({ ok: true, ...outcome });
  else print(printable(lines.join("\n")));
  return EXIT.done;
}
