// Puts all that the command reads at run time inside dist/, which may be shipped without its package.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const root = join(import.meta.dirname, "..");
const assets = join(root, "dist", "assets");
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

rmSync(assets, { recursive: true, force: true });
cpSync(join(root, "..", "..", "examples"), join(assets, "examples"), {
  recursive: true,
  // Someone who tried an example in place may have left .env, .graph or a build there. The last three are projects of their own.
  filter: (path) =>
    !/^(\.(?!graph-manifest$).*|dist|node_modules|docker|colony|warranty-claim)$/.test(basename(path)),
});
for (const folder of ["graphs", "templates"])
  cpSync(join(root, folder), join(assets, folder), { recursive: true });
cpSync(join(root, "..", "..", "docs", "reference", "format.md"), join(assets, "format.md"));
writeFileSync(join(assets, "version.json"), JSON.stringify({ version }));
