import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { REFERENCE } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import { LISTENING, type Source, schemeOf } from "../config/sources.ts";
import { secretsIn } from "./secrets.ts";

/** Files that only say where a stream is. */
const PLAYLIST = /\.(sdp|m3u8|mpd)$/i;

/** What ffmpeg is to read. */
export interface Input {
  /** Up to and including `-i` and its value. */
  args: string[];
  /**
   * A `recording` can be read at the agent's pace, and `generated` input is made as time passes. Both are over when
   * they end. One that is `either` is a recording if it states its length.
   */
  kind: "live" | "recording" | "generated" | "either";
  /** The path of a recording on this machine. */
  file?: string;
  /** It may have to wait any time for a sender. */
  isPassive: boolean;
  /** What must not be shown. */
  secrets: string[];
}

function deviceOf(name: "microphone" | "camera"): { format: string; input: string; args?: string[] } {
  if (process.platform === "darwin")
    return name === "camera"
      ? { format: "avfoundation", input: "default:none", args: ["-framerate", "30"] }
      : { format: "avfoundation", input: "none:default" };
  if (name === "camera") return { format: "v4l2", input: "/dev/video0" };
  const { PULSE_SERVER: server, XDG_RUNTIME_DIR: folder } = process.env;
  const hasPulse = server || (folder && existsSync(join(folder, "pulse", "native")));
  return { format: hasPulse ? "pulse" : "alsa", input: "default" };
}

function networkArgs(scheme: string, { listen, stall_secs }: Source): string[] {
  const listening = listen ? LISTENING.get(scheme) : [];
  if (!listening) throw new GraphError("invalid-config", 'Its kind of input cannot have "listen".');
  return [
    ...listening,
    // Or a sender that connects and says nothing would keep all others out.
    ...(listening[0] === "-listen" ? ["-rw_timeout", String(Math.round(stall_secs * 1e6))] : []),
    // By default ffmpeg holds back the first seconds, while it looks for a second track.
    ...(scheme.startsWith("rtmp") ? ["-analyzeduration", listen ? "500000" : "1000000"] : []),
  ];
}

/** Throws if a variable is not set. */
export function inputOf(source: Source, dir: string): Input {
  const values: string[] = [];
  const fill = (text: string): string =>
    text.replace(REFERENCE, (_, name: string, fallback: string | undefined) => {
      const value = getOwn(process.env, name) || fallback;
      if (value === undefined)
        throw new GraphError("missing-variable", `Set the variable ${name}, and start the leader again.`);
      values.push(value);
      return value;
    });
  const written = fill(source.input);
  const options = Object.entries(source.options ?? {}).map(
    ([name, value]) => [name, typeof value === "string" ? fill(value) : value] as const,
  );
  const isDevice = !source.format && (written === "microphone" || written === "camera");
  const {
    format,
    input,
    args = [],
  } = isDevice ? deviceOf(written) : { format: source.format, input: written };
  const scheme = schemeOf(input) ?? "";
  const path = resolve(dir, input.replace(/^file:(\/\/)?/, "").replace(/^~(?=\/)/, homedir));
  const found = isDevice || format === "lavfi" ? undefined : statOf(path);
  const loops = options.some(([name]) => name === "stream_loop" || name === "loop");
  const isFile = Boolean(found?.isFile()) && !PLAYLIST.test(path);
  const mayEnd = found?.isFile() || (/^(https?|s?ftp)$/.test(scheme) && !source.listen);
  const kind = format === "lavfi" || loops ? "generated" : isFile ? "recording" : mayEnd ? "either" : "live";
  return {
    args: [
      ...args,
      ...networkArgs(scheme, source),
      ...(kind === "generated" ? ["-re"] : []),
      ...(format ? ["-f", format] : []),
      // Those that the user wrote come last, and so win.
      ...options.flatMap(([name, value]) => optionArgs(name, value)),
      "-i",
      found ? path : input,
    ],
    kind,
    file: kind === "recording" ? path : undefined,
    isPassive: source.listen || scheme === "udp" || scheme === "rtp" || Boolean(found?.isFIFO()),
    secrets: secretsIn(input, options, values),
  };
}

function optionArgs(name: string, value: string | number | boolean): string[] {
  // The one common option of an input that takes no value.
  if (name === "re") return value ? ["-re"] : [];
  return [`-${name}`, typeof value === "boolean" ? String(Number(value)) : String(value)];
}

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
