import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const CACHE = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
export const PYTHON = join(CACHE, "graph-tests/langgraph/bin/python");

/** Nothing of the machine's environment: every provider is at `url`. */
export const environmentFor = (url) => ({
  OPENAI_BASE_URL: `${url}/v1`,
  ANTHROPIC_BASE_URL: url,
  GROQ_API_BASE: url,
  OLLAMA_HOST: url,
  OPENAI_API_KEY: "test",
  ANTHROPIC_API_KEY: "test",
  GROQ_API_KEY: "test",
  STORE_KEY: "test-key",
});

/** One Python process, which runs scripts in turn. */
export function startPython(env) {
  if (!existsSync(PYTHON)) throw new Error("LangGraph is not installed. Run scripts/langgraph-setup.sh.");
  const child = spawn(PYTHON, ["-B", join(import.meta.dirname, "scripts.py")], {
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    stop: () => void child.kill(),
    async run(root, ...args) {
      child.stdin.write(`${JSON.stringify([root, ...args])}\n`);
      return JSON.parse((await replies.next()).value);
    },
  };
}

/** The nodes in what main.py printed. */
export const visited = (stdout) => [...stdout.matchAll(/^\[(.*?)\] /gm)].map(([, node]) => node);
