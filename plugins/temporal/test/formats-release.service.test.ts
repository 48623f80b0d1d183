import { formats } from "@graph/formats";
import { expect, test } from "vitest";
import { brief, RESUMES, restoreProject, SEEN } from "../../../packages/formats/test/release.ts";
import { folder } from "../../../packages/server/test/support.ts";
import { openStore } from "../../sqlite/test/folders.ts";
import { useTemporal } from "./support.ts";

const temporal = useTemporal();

test("the unfinished runs of 0.1.0, of each imported format, go on in new workflows", async () => {
  const taskQueue = "of-0.1.0";
  const place = `temporal://${temporal.server.address}/default/${taskQueue}`;
  const store = openStore(restoreProject(folder(), `UPDATE runs SET executor = '${place}';`));
  const { runtime } = await temporal.cluster({ formats, store }, { count: 1, taskQueue });
  await Promise.all(
    Object.entries(RESUMES).map(async ([id, options]) =>
      expect(brief(await runtime.resume(id, options)), id).toEqual(SEEN[id].resumed),
    ),
  );
});
