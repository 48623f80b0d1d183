import { getOwn } from "@graph/spec/json";

// The server words its refusals for programs. Where it names a route, a header or a key, the page has its own words.

export interface Refusal {
  detail?: string;
  code?: string;
  /** What a graph has that needs --allow-code. */
  refused?: string[];
}

export const explainRefusal = (reason: string): string =>
  `Studio may not add this: ${reason}. Edit the file on disk, or start Studio with --allow-code.`;

/** By code. These can also fail a run that has started. */
const SET_UP: Record<string, (detail: string) => string> = {
  "missing-model": (detail) =>
    detail.replace(/pass --model.*/, "name one under More options when you start the run."),
  "missing-handler": (detail) => detail.replace(/, or pass the runtime handlers.*/, "."),
  "unknown-tool": (detail) => detail.replace(", or register it with the runtime", ""),
  "missing-env": (detail) =>
    detail
      .replace(/Pass "env" again.*/, "Only the program that started it can go on with it.")
      .replace(/Set the variable, or pass it in "env".*/, "Set the variable, and start Studio again."),
};

/** By code. Undefined keeps the server's words. */
const WORDS: Record<string, (detail: string, refusal: Refusal) => string | undefined> = {
  ...SET_UP,
  unauthorized: () => "You are signed out. Sign in again.",
  forbidden: () =>
    `The server does not accept this address. Start it with --allow-host ${location.host}, and reload.`,
  "not-found": () => "This server does not offer that. If it has been upgraded, reload the page.",
  "invalid-request": (detail) => detail.replace(/^The (body|query) does not fit\./, "This was not accepted."),
  "body-too-large": () =>
    "This is more than the server takes at once. Shorten it, or start Studio with a higher --max-body.",
  "code-not-allowed": (_, { refused }) => refused && explainRefusal(refused.join("; ")),
  "file-changed": () => "The file has changed on disk since you saw it. Look at it again first.",
  "id-taken": (detail) => detail.replace("would take its id from", "is too like"),
  "no-active-graph": () =>
    "No graph is active. Activate one under Graphs, or choose what answers in the chat's settings.",
  "unknown-component": (detail) =>
    detail.startsWith("unknown graph")
      ? "That graph is no longer in the folder. Choose another."
      : "The server no longer has that component. Choose another.",
  "invalid-input": (detail) =>
    detail.replace("Send one with the message.", "This chat sends only text, so start it in its Run view."),
  "unknown-media": () => "The store does not have this file.",
  "unknown-wait": () => "This question is no longer open.",
  "run-exists": () => "This has been started already. You will find it under Runs.",
  "run-busy": () => "This run is still going. Wait for it, or cancel it.",
  "missing-executor": () =>
    "This run is done by workers that this server does not know. Start Studio with --temporal.",
  "invalid-call": (detail) =>
    detail
      .replace(
        /Give that one, compiled, as "graph"\./,
        "Only the program that it is compiled into can go on with it.",
      )
      .replace('"set" must map', "The state must map"),
  closed: () => "The server is stopping. Its runs go on once it is started again.",
};

/** What to tell a person about a response that is not a success. */
export function explain(status: number, refusal: Refusal): string {
  const { code = "", detail } = refusal;
  if (detail !== undefined) return getOwn(WORDS, code)?.(detail, refusal) || detail;
  // Every refusal of the server has words, so this one is a proxy's.
  if (status === 413)
    return "This is more than the proxy in front of Studio takes. Shorten it, or raise the proxy's limit.";
  return status >= 502 && status <= 504
    ? 'The proxy cannot reach the server. Check that "graph studio" is still running.'
    : `The request was refused before it reached Studio's server, with status ${status}.`;
}

/** What to tell a person about a failed run or node. Any other code may be that of the graph's own error. */
export const explainFailure = ({ code, message }: { code: string; message: string }): string =>
  getOwn(SET_UP, code)?.(message) || message;
