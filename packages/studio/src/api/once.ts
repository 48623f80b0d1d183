import { keep, readKept } from "../ui/kept.ts";
import { ApiError } from "./client.ts";

/** Over plain HTTP there is no `randomUUID`. */
export function newId(): string {
  const bytes = [...crypto.getRandomValues(new Uint8Array(16))];
  const digits = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/**
 * Has `send` make a run, and gives its id. The id stays the same until that succeeds, through a reload too, so a request
 * that is sent again after a lost response makes no second run. `isNew` is false if the server refused it as a repeat.
 */
export async function startOnce(
  key: string,
  send: (id: string) => Promise<unknown>,
): Promise<{ id: string; isNew: boolean }> {
  const id = readKept<string>(`run-id:${key}`) ?? newId();
  keep(`run-id:${key}`, id);
  const isNew = await send(id).then(
    () => true,
    (error: unknown) => {
      if (error instanceof ApiError && error.body.code === "run-exists") return false;
      throw error;
    },
  );
  keep(`run-id:${key}`, undefined);
  return { id, isNew };
}
