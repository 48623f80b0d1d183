import { expect } from "vitest";
import { freshPath, openStore, withConnection } from "./folders.ts";
import { killCases } from "./shared/kills.ts";

killCases({
  freshPath,
  openStore,
  checkSound(path) {
    expect(withConnection(path, (file) => file.prepare("PRAGMA integrity_check").get().integrity_check)).toBe(
      "ok",
    );
  },
});
