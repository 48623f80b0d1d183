/** Waits until the work settles either way, or the time is up. */
export function within(ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    const settle = (): void => resolve(clearTimeout(timer));
    work.then(settle, settle);
  });
}
