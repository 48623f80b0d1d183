import type { Command } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

export function defineTokens(tokens: Command, define: Define): void {
  const create = [
    option("--namespace <name>", "all that the token sees and acts in").makeOptionMandatory(),
    option("--name <text>", "a note, such as whom it is for"),
    option("--staff", "let it also see, answer and signal the nodes that have public: false"),
    ...flags.storeOptions(),
  ];
  define(
    tokens,
    "create",
    "print a new token for one namespace",
    create,
    () => import("../commands/tokens/create.ts"),
  );
  define(
    tokens,
    "list",
    "list the tokens' ids, oldest first",
    [option("--namespace <name>", "only those of this namespace"), ...flags.storeOptions()],
    () => import("../commands/tokens/list.ts"),
  );
  define(
    tokens,
    "revoke <id>",
    "end a token, on every server that has this store",
    flags.storeOptions(),
    () => import("../commands/tokens/revoke.ts"),
  );
}
