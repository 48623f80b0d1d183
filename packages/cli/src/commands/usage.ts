import type { UsageReport } from "@graph/runtime";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { StoreFlags } from "../flags.ts";
import { note, print, printJson } from "../print/streams.ts";
import { usageCsv, usageTable } from "../print/usage.ts";
import { withRuntime } from "../running/runtime.ts";
import { shownStore } from "../running/store-address.ts";

interface Flags extends StoreFlags {
  by?: string;
  since?: string;
  until?: string;
  namespace?: string;
  csv?: boolean;
}

export default async function usage(flags: Flags): Promise<ExitCode> {
  const { since, until, namespace } = flags;
  const by = flags.by?.split(",").map((name) => name.trim()) as UsageReport["by"] | undefined;
  const report = await withRuntime(flags, (runtime) => runtime.usage({ by, since, until, namespace }));
  if (flags.json) printJson(report);
  else if (flags.csv) print(usageCsv(report));
  else if (report.rows.length > 0) print(usageTable(report));
  else note(`No usage found in ${shownStore(flags.store)}. Mock and dry runs have none.`);
  return EXIT.done;
}
