import { basename } from "node:path";
import type { Agent } from "../config/agent.ts";
import { pathsIn, statAll } from "./files.ts";

const GB = 1e9;
const MEASURE_MS = 60_000;
const MEDIA_ANSWER = /^out-\d{13}[\d_-]*\.(?!txt$)\w+$/;

/** Says when the speech and pictures among an agent's files take much room. They are answers, so nothing removes them. */
export class AnswersSize {
  readonly #folders: string[];
  readonly #log: (line: string) => void;
  /** By folder, the size that was last logged. */
  readonly #logged = new Map<string, number>();
  #notices: string[] = [];
  #measuredAt = -Infinity;

  /** An input folder may have the answers of an agent on another host. */
  constructor({ inputs, output }: Agent, log: (line: string) => void) {
    this.#folders = [...new Set([...output, ...inputs])];
    this.#log = log;
  }

  /** A line for each folder with more than a gigabyte. The folders are read at most once a minute. */
  async measure(): Promise<string[]> {
    if (performance.now() - this.#measuredAt < MEASURE_MS) return this.#notices;
    this.#measuredAt = performance.now();
    const notices: string[] = [];
    for (const folder of this.#folders) {
      const paths = await pathsIn(folder).catch(() => []);
      const files = await statAll(paths.filter((path) => MEDIA_ANSWER.test(basename(path))));
      const bytes = files.reduce((sum, { size }) => sum + size, 0);
      const notice = `Speech and pictures take ${(bytes / GB).toFixed(1)} GB in ${folder}. Answers are never removed, so delete those that you no longer need.`;
      const logged = this.#logged.get(folder) ?? 0;
      if (bytes < GB) this.#logged.delete(folder);
      else notices.push(notice);
      if (bytes < logged + GB) continue;
      this.#logged.set(folder, bytes);
      this.#log(notice);
    }
    this.#notices = notices;
    return notices;
  }
}
