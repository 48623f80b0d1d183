import { isObject, type Json } from "@graph/spec/json";
import { parse } from "jsonc-parser";
import { dirname, resolve } from "pathe";
import type { TargetInput } from "../target.ts";

/** How stubs are laid out. They are the user's files, so the project's formatter should have nothing to change. */
export interface Style {
  indent: string;
  indentWidth: number;
  lineWidth: number;
}

const objectIn = (value: Json | undefined, name: string): Record<string, Json> =>
  isObject(value) && isObject(value[name]) ? value[name] : {};

/** From the nearest Biome configuration at or above the output folder, or else Biome's defaults. */
export async function styleOf({ existing, options }: TargetInput): Promise<Style> {
  let text: string | undefined;
  for (let up = "", folder = resolve(options.out ?? "."); text === undefined; up += "../") {
    for (const name of ["biome.json", "biome.jsonc"])
      text ??= await existing(up + name).catch(() => undefined);
    if (folder === dirname(folder)) break;
    folder = dirname(folder);
  }
  const config: Json | undefined = parse(text ?? "{}");
  const { indentStyle, indentWidth, lineWidth } = {
    ...objectIn(config, "formatter"),
    ...objectIn(objectIn(config, "javascript"), "formatter"),
  };
  const width = typeof indentWidth === "number" && indentWidth > 0 && indentWidth <= 24 ? indentWidth : 2;
  return {
    indent: indentStyle === "space" ? " ".repeat(width) : "\t",
    indentWidth: width,
    lineWidth: typeof lineWidth === "number" ? lineWidth : 80,
  };
}
