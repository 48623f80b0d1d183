export const THREADS = `"""The thread that an agent uses when none is named."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Any

# GraphForge's name for every agent's thread.
COMMON = "main-thread"
TRIGGER = "branch:to:"


def config_of(thread: str, checkpoint: str | None = None) -> dict:
    return {"configurable": {"thread_id": thread, **({"checkpoint_id": checkpoint} if checkpoint else {})}}


def is_lasting(app: Any) -> bool:
    return hasattr(app.checkpointer, "conn")


def default_thread(app: Any, script: str) -> str:
    """Agents may share a database, so each is known by the way from there to its folder."""
    saver = app.checkpointer
    database = saver.conn.execute("PRAGMA database_list").fetchone()[2] if is_lasting(app) else ""
    if not database:
        return COMMON
    folder = Path(script).resolve().parent
    try:
        folder = Path(os.path.relpath(folder, Path(database).parent))
    except ValueError:
        pass  # It is on another drive.
    own = f"{COMMON}@{folder.as_posix()}"
    if saver.get_tuple(config_of(own)) or not saver.get_tuple(config_of(COMMON)):
        return own

    # The table has one row at most, so that two agents that look alike cannot both go on with that thread.
    fits = _wrote_last_run(app)
    with saver.cursor() as cursor:
        cursor.execute("CREATE TABLE IF NOT EXISTS thread_owners_v1 (thread TEXT PRIMARY KEY, agent TEXT NOT NULL)")
        if fits:
            cursor.execute("INSERT OR IGNORE INTO thread_owners_v1 VALUES (?, ?)", (COMMON, own))
        owner = cursor.execute("SELECT agent FROM thread_owners_v1 WHERE thread = ?", (COMMON,)).fetchone()
    return COMMON if owner == (own,) else own


def _wrote_last_run(app: Any) -> bool:
    """Checkpoints do not name their agent. A run is this one's if it kept to its fields, nodes and edges."""
    steps = [app.checkpointer.get_tuple(config_of(COMMON))]
    while steps[-1].metadata.get("source") != "input" and (earlier := _parent(app, steps[-1])):
        steps.append(earlier)
    earlier = _parent(app, steps[-1])
    before = earlier.checkpoint["channel_versions"] if earlier else {}
    written = {name for name, version in steps[0].checkpoint["channel_versions"].items() if version != before.get(name)}
    return written <= app.channels.keys() and all(
        end in _due(after)
        for after, step in pairwise(steps)
        for start, end in app.builder.edges
        if after.metadata.get("source") == "loop" and start in _due(step) and end != "__end__"
    )


def _parent(app: Any, step: Any) -> Any:
    return step.parent_config and app.checkpointer.get_tuple(step.parent_config)


def _due(step: Any) -> set[str]:
    """The nodes that run next."""
    names = step.checkpoint["channel_values"]
    return {name.removeprefix(TRIGGER) for name in names if name.startswith(TRIGGER) or name == "__start__"}
`;
