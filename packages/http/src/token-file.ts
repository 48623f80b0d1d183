import { randomBytes, randomUUID } from "node:crypto";
import { linkSync, lstatSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type ListenerKind, makePrivate, makePrivateFolder, tokenFileOf } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { isToken } from "./guards.ts";

/** The token that this kind of listener has in `dir`. The first process to ask makes it. */
export function keptToken(dir: string, kind: ListenerKind): { token: string; tokenFile: string } {
  const tokenFile = resolve(dir, tokenFileOf(kind));
  try {
    const folder = dirname(tokenFile);
    makePrivateFolder(folder);
    writeOnce(join(folder, ".gitignore"), "*\n");
    writeOnce(tokenFile, `${randomBytes(32).toString("hex")}\n`);
    return { token: readToken(tokenFile), tokenFile };
  } catch (error) {
    const reason = messageOf(error).replace(/\.$/, "");
    throw new GraphError("missing-token", `Cannot keep a token in ${tokenFile}: ${reason}.`);
  }
}

/** A link appears whole and replaces nothing, so processes that start together all read the first one's text. */
function writeOnce(file: string, text: string): void {
  if (lstatSync(file, { throwIfNoEntry: false })) return;
  const draft = join(dirname(file), `.${randomUUID()}`);
  const settings = { flag: "wx", mode: 0o600, flush: true };
  try {
    writeFileSync(draft, text, settings);
    try {
      linkSync(draft, file);
    } catch {
      // Either another was first, or this file system has no links.
      writeFileSync(file, text, settings);
    }
  } catch (error) {
    if (Object(error).code !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

function readToken(file: string): string {
  const advice = "Delete it, and a new one is made";
  const stats = lstatSync(file);
  // What a link leads to may be a file that the server gives out.
  if (!stats.isFile()) throw new Error(`it is not a plain file. ${advice}`);
  if (stats.uid !== (process.geteuid?.() ?? stats.uid))
    throw new Error(`it belongs to another user, who could call the server with it. ${advice}`);
  makePrivate(file);
  const token = readFileSync(file, "utf8").trim();
  if (isToken(token)) return token;
  throw new Error(`it must hold one word of ASCII characters. ${advice}`);
}
