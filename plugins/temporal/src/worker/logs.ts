import { DefaultLogger, makeTelemetryFilterString, Runtime } from "@temporalio/worker";

type Listener = (message: string) => void;

/** During an outage the SDK says the same thing for every poll. */
const REPEAT_MS = 60_000;

const subscribers = new Set<{ listener: Listener | undefined }>();
const loggedAt = new Map<string, number>();
let isInstalled = false;

function forward(message: string, error: unknown): void {
  // The task queue for the store is meant to have none.
  if (message.startsWith("No workflows registered")) return;
  const [headline = ""] = message.replace(/\d+/g, "#").split("\n");
  if (Date.now() - (loggedAt.get(headline) ?? 0) < REPEAT_MS) return;
  if (loggedAt.size > 1000) loggedAt.clear();
  loggedAt.set(headline, Date.now());
  const detail = error instanceof Error ? error.message : typeof error === "string" ? error : undefined;
  for (const { listener } of subscribers) listener?.(detail ? `${message}: ${detail}` : message);
}

/** The SDK has one logger for the process. If the program has set up its own, that stays. Returns the function that unsubscribes. */
export function onSdkWarning(listener: Listener | undefined): () => void {
  const subscriber = { listener };
  subscribers.add(subscriber);
  try {
    if (!isInstalled)
      Runtime.install({
        logger: new DefaultLogger("WARN", ({ message, meta }) => forward(message, meta?.error)),
        telemetryOptions: {
          logging: { filter: makeTelemetryFilterString({ core: "WARN", other: "ERROR" }), forward: {} },
        },
        // Signals are the program's to handle.
        shutdownSignals: [],
      });
  } catch {
    // It was installed already.
  }
  isInstalled = true;
  return () => void subscribers.delete(subscriber);
}
