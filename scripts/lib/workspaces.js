import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const root = join(import.meta.dirname, "..", "..");

export function readJson(...path) {
  return JSON.parse(readFileSync(join(root, ...path), "utf8"));
}

/** Each package's folder from the root, its manifest, and its name without the scope. */
export function workspaces() {
  return readJson("package.json")
    .workspaces.map((pattern) => pattern.replace("/*", ""))
    .flatMap((parent) => readdirSync(join(root, parent)).map((name) => `${parent}/${name}`))
    .filter((folder) => existsSync(join(root, folder, "package.json")))
    .map((folder) => {
      const manifest = readJson(folder, "package.json");
      return { folder, manifest, id: manifest.name.split("/")[1] };
    });
}

/**
 * It is copied into the packages that use it, and is only their development dependency. A project's `overrides` name
 * the packages that it knows, so npm would ask a registry for a new one, and the scope there is someone else's.
 */
export const EMBEDDED = "@graph/http";

/** The workspaces that users install. */
export const shipped = () => workspaces().filter(({ manifest }) => manifest.name !== EMBEDDED);
