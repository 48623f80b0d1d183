/** Starts the tasks in order, `most` at a time, and gives each result as it comes. None starts while a result waits to be read. */
export async function* inPool<Result>(
  tasks: Iterable<() => Promise<Result>>,
  most: number,
): AsyncGenerator<Result> {
  const waiting = tasks[Symbol.iterator]();
  const ended: Promise<Result>[] = [];
  let [running, wake] = [0, (): void => {}];
  for (;;) {
    while (running < most) {
      const next = waiting.next();
      if (next.done) break;
      const result = next.value();
      const end = (): void => {
        ended.push(result);
        wake();
      };
      running++;
      result.then(end, end);
    }
    if (running === 0) return;
    if (ended.length === 0)
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    running--;
    yield await (ended.shift() as Promise<Result>);
  }
}
