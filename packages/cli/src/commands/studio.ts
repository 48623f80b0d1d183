import { existsSync } from "node:fs";
import { join } from "node:path";
import { GraphError } from "@graph/spec/errors";
import { pageFolder } from "@graph/studio";
import type { Command } from "commander";
import type { ExitCode } from "../exit-code.ts";
import { openBrowser } from "../people/browser.ts";
import { note } from "../print/streams.ts";
import { type ServeFlags, serveUntilStopped } from "../running/serve.ts";
import { explainToken } from "../running/token.ts";

export default async function studio(
  dir: string | undefined,
  flags: ServeFlags & { open: boolean },
  command: Command,
): Promise<ExitCode> {
  if (!existsSync(join(pageFolder, "index.html")))
    throw new GraphError("missing-file", `Studio's page is not in ${pageFolder}. Build it: npm run build`);
  return serveUntilStopped(
    { dir, flags, command, page: pageFolder },
    ({ url, folder, signInUrl, ...access }) => {
      // Whoever gave a token has it, and such a server often writes to a log that others read.
      const offerLink = (): void => {
        if (access.tokenFile) note(`This link signs you in, once, within ten minutes: ${signInUrl()}`);
      };
      if (!flags.quiet) {
        note(`Studio for ${folder} is at ${url}`);
        explainToken(access);
        if (!flags.open) offerLink();
      }
      if (!flags.open) return;
      openBrowser(signInUrl(), () => {
        note(`No browser could be opened. Open ${url} in one.`, "yellow");
        offerLink();
      });
    },
  );
}
