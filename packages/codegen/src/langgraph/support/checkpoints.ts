export const CHECKPOINTS = `"""Checkpoints in a SQLite file."""

import os
import sqlite3
from asyncio import to_thread
from contextlib import suppress
from pathlib import Path

from langgraph.checkpoint.sqlite import SqliteSaver


class Checkpoints(SqliteSaver):
    """Serves both stream and astream. LangGraph's async saver cannot be made outside an event loop."""

    def get_tuple(self, *args, **options):
        saved = super().get_tuple(*args, **options)
        if saved:
            # A resume marks only its own graph's channels as seen. Any other, of a node that was removed
            # or of another agent, would count as news, and make the run pause again for ever.
            seen = saved.checkpoint["versions_seen"].setdefault("__interrupt__", {})
            seen.update(saved.checkpoint["channel_versions"])
        return saved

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


def _make_private(path: Path) -> None:
    """It holds every conversation. A folder that exists keeps its mode, unless it is GraphForge's own."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(mode=0o700, exist_ok=True)
    with suppress(OSError):
        path.touch(mode=0o600, exist_ok=False)
    files = [Path(f"{path.resolve()}{ending}") for ending in ("", "-wal", "-shm", "-journal")]
    ours = [file for file in files if file.is_file()]
    if path.parent.name == ".checkpoints":
        ours.append(path.parent)
    for each in ours if hasattr(os, "geteuid") else []:
        # The disk may be read-only.
        with suppress(OSError):
            if each.lstat().st_uid == os.geteuid() and not each.is_symlink():
                each.chmod(each.stat().st_mode & ~0o077)


def open_sqlite(path: str) -> Checkpoints:
    """A relative path starts at the working folder."""
    if path != ":memory:":
        _make_private(Path(path))
    # The saver has a lock of its own.
    return Checkpoints(sqlite3.connect(path, check_same_thread=False))
`;
