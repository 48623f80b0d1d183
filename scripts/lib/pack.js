import { mkdirSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { embeds, isBundled, packBundled, packEmbedding } from "./bundle.js";
import { npm } from "./commands.js";
import { readJson, root } from "./workspaces.js";

/** `given` is from the folder that npm was started in. */
export function destinationOf(given) {
  const folder = given ? resolve(process.env.INIT_CWD ?? "", given) : join(root, "tarballs");
  mkdirSync(folder, { recursive: true });
  return folder;
}

export const tarballOf = ({ name, version }, folder) =>
  join(folder, `${name.slice(1).replace("/", "-")}-${version}.tgz`).replaceAll(sep, "/");

export function packToolkit(folder) {
  npm(["pack", "--pack-destination", folder], { quiet: true });
  return tarballOf(readJson("package.json"), folder);
}

/** They must have been built. */
export function pack(workspaces, folder) {
  const plain = workspaces.flatMap((each) =>
    isBundled(each) || embeds(each) ? [] : ["--workspace", each.folder],
  );
  if (plain.length > 0) npm(["pack", ...plain, "--pack-destination", folder], { quiet: true });
  for (const workspace of workspaces.filter(isBundled)) packBundled(workspace, folder);
  for (const workspace of workspaces.filter(embeds)) packEmbedding(workspace, folder);
}
