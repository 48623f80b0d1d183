export const CHECKPOINTS = `"""Checkpoints in a SQLite file."""

import sqlite3
from asyncio import to_thread
from pathlib import Path

from langgraph.checkpoint.sqlite import SqliteSaver


class Checkpoints(SqliteSaver):
    """Serves both stream and astream. LangGraph's async saver cannot be made outside an event loop."""

    async def aget_tuple(self, *args, **options):
        return await to_thread(self.get_tuple, *args, **options)

    async def alist(self, *args, **options):
        for checkpoint in await to_thread(lambda: [*self.list(*args, **options)]):
            yield checkpoint

    async def aput(self, *args, **options):
        return await to_thread(self.put, *args, **options)

    async def aput_writes(self, *args, **options):
        return await to_thread(self.put_writes, *args, **options)

    async def adelete_thread(self, *args, **options):
        return await to_thread(self.delete_thread, *args, **options)


def open_sqlite(path: str) -> Checkpoints:
    """A relative path starts at the working folder."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    # The saver has a lock of its own.
    return Checkpoints(sqlite3.connect(path, check_same_thread=False))
`;
