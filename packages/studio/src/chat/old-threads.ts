import type { FileRow, ThreadList, TurnList } from "@graph/server/internal";
import { ApiError, api } from "../api/client.ts";
import { currentChat, showEarlier, showThread, startAgain, type Turn } from "./conversation.ts";

const threadUrl = (id: string): string => `api/threads/${encodeURIComponent(id)}`;

async function turnsOf(id: string, cursor = ""): Promise<{ turns: Turn[]; earlier?: string; path?: string }> {
  const { turns, next } = await api<TurnList>("GET", `${threadUrl(id)}/turns?cursor=${cursor}`);
  return {
    turns: turns.map(({ message, run, path, graph, mode, answer, media, status }) => ({
      message,
      run,
      graph: path ?? graph,
      mode,
      answer,
      media,
      status,
    })),
    earlier: next ?? undefined,
    path: turns.at(-1)?.path,
  };
}

/** The graph that last answered on it goes on answering, since the thread's state is that graph's. */
export async function openThread(
  { id, graph }: ThreadList["threads"][number],
  files: readonly FileRow[],
): Promise<void> {
  const { path, ...page } = await turnsOf(id);
  // Once its runs are pruned, a thread has only the name of its graph.
  const file = files.find((each) => (path === undefined ? each.name === graph : each.path === path));
  showThread(id, { ...page, graphId: file?.id });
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
