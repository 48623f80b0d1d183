import { brotliCompressSync } from "node:zlib";
import { freshPath, openStore, withConnection } from "./folders.ts";
import { releaseCases } from "./shared/release.ts";

releaseCases("sqlite.sql", (sql) => {
  const path = freshPath();
  withConnection(path, (file) => {
    file.function("brotli", (text) => brotliCompressSync(text));
    file.exec(`PRAGMA synchronous = OFF; ${sql}`);
  });
  return openStore(path);
});
