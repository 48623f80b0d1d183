import { checkOptions } from "@graph/spec/errors";
import type { Engine } from "../runs/engine.ts";
import { checkName } from "../runs/names.ts";
import type { RuntimeMedia } from "./types.ts";

export function mediaOf(engine: Engine): RuntimeMedia {
  const checked = (call: string, options: { namespace?: string }, known: string[]): string => {
    checkOptions(call, options, known);
    checkName("namespace", options.namespace);
    engine.assertOpen();
    return options.namespace ?? "default";
  };
  return {
    async put(blob, options = {}) {
      const namespace = checked("media.put()", options, ["name", "namespace"]);
      return (await import("./storing.ts")).upload(engine.store, namespace, blob, options.name, engine.now());
    },
    async get(media, options = {}) {
      const namespace = checked("media.get()", options, ["namespace"]);
      return (await import("./storing.ts")).readMedia(engine.store, namespace, media);
    },
  };
}
