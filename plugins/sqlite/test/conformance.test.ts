import { storeCases } from "@graph/runtime/testing";
import { describe, expect, test } from "vitest";
import { sqlite } from "../src/index.ts";
import { freshPath } from "./folders.ts";

describe.each(["process", "power"] as const)("with durability %s", (durability) => {
  for (const { name, run } of storeCases) {
    test(name, async () => {
      const path = freshPath();
      await expect(run(() => sqlite(path, { durability }))).resolves.toBeUndefined();
    });
  }
});
