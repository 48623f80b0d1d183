/**
 * A signal for one request that follows `parent` until it is released. OpenAI's SDK never removes its
 * listener, so a run's own signal would gather one per call.
 */
export function followSignal(parent: AbortSignal): { signal: AbortSignal; release(): void } {
  parent.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  parent.addEventListener("abort", abort);
  return { signal: controller.signal, release: () => parent.removeEventListener("abort", abort) };
}
