import { parse } from "node:path";
import type { Place } from "@graph/spec/internal";
import type { WrittenAgent, WrittenSource } from "./shape.ts";

const DEFAULTS = {
  listen: false,
  audio: true,
  video: true,
  pause_ms: 700,
  max_speech_secs: 30,
  frame_secs: 10,
  stall_secs: 20,
  max_backlog: 16,
  keep_files: 200,
} as const satisfies Partial<WrittenSource>;

/** By a URL's scheme, the option that has ffmpeg wait for a sender. With UDP it always does. */
export const LISTENING: ReadonlyMap<string, readonly string[]> = new Map([
  ["rtmp", ["-listen", "1"]],
  ["http", ["-listen", "1"]],
  ["tcp", ["-listen", "1"]],
  // The default time, which means no limit, is refused by newer versions.
  ["rtsp", ["-rtsp_flags", "listen", "-listen_timeout", "2000000"]],
  ["srt", ["-mode", "listener"]],
  ["udp", []],
  ["rtp", []],
]);

/** One of an agent's `sources`, with its defaults. Its variables are not filled in. */
export type Source = WrittenSource & Required<Pick<WrittenSource, keyof typeof DEFAULTS | "name">>;

export const schemeOf = (input: string): string | undefined =>
  /^([a-z][a-z\d+]+):\/\//i.exec(input)?.[1]?.toLowerCase();

function listed({ sources = [] }: WrittenAgent): WrittenSource[] {
  return [sources].flat().map((each) => (typeof each === "string" ? { input: each } : each));
}

/** Any part of a URL may be a credential, so only its scheme goes into a name. */
function nameOf({ input, format }: WrittenSource): string {
  const isPath = !/[:?@=]|\$\{/.test(input);
  const name = schemeOf(input) ?? format ?? (isPath ? parse(input).name : "");
  return /[\p{L}\p{N}][\p{L}\p{N}_-]{0,39}/u.exec(name.replaceAll(" ", "-"))?.[0] ?? "source";
}

export function sourcesOf(written: WrittenAgent): Source[] {
  // What is wrong with the others has been reported.
  const all = listed(written).filter((each) => typeof each?.input === "string");
  if (written.realtime_audio && !all.some(({ input }) => input === "microphone"))
    all.push({ input: "microphone" });
  const taken = new Set(all.map(({ name }) => name));
  return all.map((each) => {
    let name = each.name ?? nameOf(each);
    for (let count = 2; each.name === undefined && taken.has(name); count++)
      name = `${nameOf(each)}-${count}`;
    taken.add(name);
    return { ...DEFAULTS, ...each, name };
  });
}

export function checkSources(written: WrittenAgent, place: Place): void {
  if (place.damaged) return;
  const sources = sourcesOf(written);
  if (sources.length > 0 && [written.inputs ?? []].flat().length === 0) {
    const message = 'What is heard and seen goes into the first of "inputs". Add a folder there.';
    // An agent with `realtime_audio` alone has always been able to start.
    if (listed(written).length > 0) place.at("sources").error("missing-key", message, { key: true });
    else place.at("realtime_audio").warning("missing-key", message, { key: true });
  }
  for (const [position, { input, name, listen, audio, video }] of sources.entries()) {
    const at = Array.isArray(written.sources) ? place.at("sources", position) : place.at("sources");
    if (!audio && !video)
      at.error("conflicting-keys", 'With neither "audio" nor "video", a source gives nothing. Remove one.');
    if (listen && !LISTENING.has(schemeOf(input) ?? "") && !input.startsWith("${")) {
      const schemes = [...LISTENING.keys()].join(", ");
      at.at("listen").error("invalid-value", `To listen, "input" must be a URL with one of ${schemes}.`);
    }
    if (sources.findIndex((other) => other.name === name) < position)
      at.at("name").error("invalid-value", `Another source has the name "${name}".`);
  }
}
