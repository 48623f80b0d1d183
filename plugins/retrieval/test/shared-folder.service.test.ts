import { gunzipSync } from "node:zlib";
import { beforeEach } from "vitest";
import { folderOf, put } from "../../files/test/support.ts";
import { ownershipCases } from "./ownership-cases.ts";
import { fixture } from "./support.ts";

// SQLite files in a folder outside the project, which other projects may use as they would a server.
let index: string;
beforeEach(() => {
  index = folderOf();
});

ownershipCases(
  () => ({ index }),
  async () => {
    put(index, { "documents.db": gunzipSync(fixture("documents.db.gz")) });
    return {};
  },
);
