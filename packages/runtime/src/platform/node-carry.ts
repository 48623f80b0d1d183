import { AsyncLocalStorage } from "node:async_hooks";

const storage = new AsyncLocalStorage<object>();
let users = 0;

export async function carry<T>(value: object, work: () => Promise<T>): Promise<T> {
  users++;
  try {
    return await storage.run(value, work);
  } finally {
    // Before Node 24, every promise of the process is slower while a storage is on.
    if (--users === 0) storage.disable();
  }
}

export const carried = (): object | undefined => storage.getStore();
