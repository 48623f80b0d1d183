import { hash } from "node:crypto";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { systemClock } from "./clock.ts";
import { carried, carry } from "./node-carry.ts";
import { findGraph, foldersIn, isFolder, readBase64, readText } from "./node-files.ts";
import { importModule } from "./node-modules.ts";
import type { Platform } from "./platform.ts";

export const nodePlatform: Platform = {
  clock: systemClock,
  env: () => process.env,
  resolve,
  pathOf: fileURLToPath,
  isFolder,
  readText,
  readBase64,
  digest: (text) => hash("sha256", text, "base64url").slice(0, 22),
  carry,
  carried,
  findGraph,
  foldersIn,
  parser: () => import("@graph/spec"),
  importModule,
  importPackage: async (name, dir) => (await import("./node-packages.ts")).importPackage(name, dir),
  openScratch: async () => (await import("./node-scratch.ts")).openScratch(),
  runCommand: async (command, signal) => (await import("./node-command.ts")).runCommand(command, signal),
};
