import { dirname, join } from "pathe";
import { caseFolded } from "../file-paths.ts";
import { MANIFEST_FILE, parseManifest } from "../manifest.ts";
import { fileName } from "../names.ts";
import type { TargetInput } from "../target.ts";

/**
 * A graph's folder is named after it. GraphForge's files are often all called `agent.yaml`, so one whose name another
 * graph has taken gets that of its `source_dir`. It then keeps it, since the user's imports have that name.
 */
export async function rootFolderOf({ plan, agent, source, existing, options }: TargetInput): Promise<string> {
  const named = fileName(plan.name);
  if (!agent || agent.sourceDir === ".") return named;
  const second = fileName(agent.sourceDir);
  const { graphs } = parseManifest(await existing(MANIFEST_FILE), join(options.out ?? ".", MANIFEST_FILE));
  const hasFolder = (paths: string[], folder: string): boolean =>
    paths.some((path) => caseFolded(dirname(path)) === caseFolded(folder));

  const last = graphs.find((each) => each.source === source && each.target === "ts");
  const kept = [named, second].find((folder) => hasFolder(Object.keys(last?.generated ?? {}), folder));
  if (kept !== undefined) return kept;
  for (const other of options.beside ?? []) {
    const paths = other.files.flatMap(({ path, kind }) => (kind === "generated" ? path : []));
    if (other.source !== source && hasFolder(paths, named)) return second;
  }
  for (const other of graphs) {
    const isInTheWay = other.source !== source && hasFolder(Object.keys(other.generated), named);
    if (isInTheWay && (await existing(other.source)) !== undefined) return second;
  }
  return named;
}
