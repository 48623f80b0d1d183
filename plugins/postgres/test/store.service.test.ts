import { postgres } from "@graph/plugin-postgres";
import { storeCases } from "@graph/runtime/testing";
import { describe, expect, test } from "vitest";
import { killCases } from "../../sqlite/test/shared/kills.ts";
import { restartCases } from "../../sqlite/test/shared/restarts.ts";
import { sharingCases } from "../../sqlite/test/shared/sharing.ts";
import { placesAt, usePostgres } from "./support.ts";

const used = usePostgres();
const places = placesAt(() => used.server.url());

test.each(storeCases)("conformance: $name", async ({ run }) => {
  const url = used.server.url();
  // Less than a renewal, so that only a notice is in time.
  await expect(run(() => postgres(url), { patienceMs: 3000 })).resolves.toBeUndefined();
});

describe("kills", () => killCases(places));
describe("restarts", () => restartCases(places));
describe("sharing", () => sharingCases(places));
