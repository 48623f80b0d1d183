import type { FileRow, TurnList } from "@graph/server/internal";
import { activateGraph } from "../api/activate.ts";
import { ApiError, api } from "../api/client.ts";
import { currentChat, showEarlier, showThread, startAgain, type Turn } from "./conversation.ts";

const threadUrl = (id: string): string => `api/threads/${encodeURIComponent(id)}`;

async function turnsOf(id: string, cursor = ""): Promise<{ turns: Turn[]; earlier?: string; path?: string }> {
  const { turns, next } = await api<TurnList>("GET", `${threadUrl(id)}/turns?cursor=${cursor}`);
  return {
    turns: turns.map(({ message, run, path, graph, mode, answer }) => ({
      message,
      run,
      graph: path ?? graph,
      mode,
      answer,
    })),
    earlier: next ?? undefined,
    path: turns.at(-1)?.path,
  };
}

/** The graph that last answered on it becomes the active one, since the thread's state is that graph's. */
export async function openThread(id: string, files: readonly FileRow[]): Promise<void> {
  const { path, ...page } = await turnsOf(id);
  const file = files.find((each) => each.path === path && each.valid);
  if (file) await activateGraph(file.id);
  showThread(id, page);
}

export async function loadEarlier(): Promise<void> {
  const { thread, earlier } = currentChat();
  if (thread === undefined || earlier === undefined) return;
  const page = await turnsOf(thread, earlier);
  if (currentChat().thread === thread && currentChat().earlier === earlier) showEarlier(page);
}

export async function deleteThread(id: string): Promise<void> {
  // First, so that nothing asks for its runs once they are gone.
  const shown = currentChat();
  if (shown.thread === id) startAgain();
  try {
    await api("DELETE", threadUrl(id));
  } catch (error) {
    if (error instanceof ApiError && error.body.code === "unknown-thread") return;
    if (shown.thread === id) showThread(id, shown);
    throw error;
  }
}
