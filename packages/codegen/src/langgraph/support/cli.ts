export const CLI = `"""The command lines of main.py and history.py."""

import asyncio
import json
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from typing import Any

from langgraph.errors import InvalidUpdateError
from langgraph.types import Command

from .threads import config_of, default_thread, is_lasting

THREAD_HELP = "(default: this agent's own)"
NO_MEMORY = 'The graph keeps no threads between runs. Give it "memory: {type: sqlite}".'


def as_json(value: Any) -> str:
    def plain(item: Any) -> Any:
        if hasattr(item, "model_dump"):
            return {key: part for key, part in item.model_dump().items() if part not in (None, {}, [])}
        return str(item)

    return json.dumps(value, ensure_ascii=False, default=plain)


def _assignment(text: str) -> tuple[str, Any]:
    field, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError("write FIELD=JSON, such as approved=true")
    try:
        return field, json.loads(value)
    except ValueError:
        # Taken as text, Python's False would be true.
        raise ArgumentTypeError(f"""{value} is not JSON. Write true, false, null, a number, or '"text"'""") from None


def _object(text: str) -> dict:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError):
        raise ArgumentTypeError("write a JSON object of state fields") from None


class Run:
    """One start or resume, as the command line asks for it."""

    def __init__(
        self, app: Any, script: str, *, text_fields: Sequence[str], conversations: Sequence[str], stream_mode: str
    ):
        parser = ArgumentParser(description="Runs the graph, and prints its progress.")
        start = parser.add_mutually_exclusive_group()
        start.add_argument("text", nargs="?", help="the question or message")
        start.add_argument("--input-json", type=_object, metavar="JSON", help="the whole input")
        start.add_argument("--resume", action="store_true", help="go on with a paused or failed thread")
        parser.add_argument("--set", type=_assignment, action="append", default=[], metavar="FIELD=JSON")
        parser.add_argument("--thread", help=THREAD_HELP)
        parser.add_argument("--stream", choices=["values", "updates", "debug", "messages"], default=stream_mode)
        arguments = parser.parse_args()
        arguments.thread = arguments.thread or default_thread(app, script)

        self._app, self._parser, self._thread, self._mode = app, parser, arguments.thread, arguments.stream
        self._is_paused = False
        self.config = config_of(arguments.thread)
        # A pause shows only among the updates.
        self.modes = list({arguments.stream, "updates"})
        changes = dict(arguments.set)
        if arguments.resume:
            self.input = self._resumption(changes)
            return
        self._check((arguments.input_json or {}) | changes, app)
        if arguments.text is not None and not (text_fields or conversations):
            parser.error("The state has no field for text. Use --input-json.")
        text = "Hello!" if arguments.text is None else arguments.text
        filled = {name: text for name in text_fields} | {name: [("user", text)] for name in conversations}
        self.input = (filled if arguments.input_json is None else arguments.input_json) | changes

    def _check(self, changes: dict, app: Any) -> None:
        for field in changes.keys() - app.channels.keys():
            self._parser.error(f"The state has no field {field!r}.")

    def _resumption(self, changes: dict) -> Command | None:
        if not is_lasting(self._app):
            self._parser.error(NO_MEMORY)
        owner, state = self._app, self._app.get_state(self.config, subgraphs=True)
        if not state.next:
            self._parser.error(f"The thread {self._thread!r} has nothing to resume.")
        # If a sub-agent paused, the changes are to its state.
        while task := next((task for task in state.tasks if task.state and task.state.next), None):
            owner, state = dict(owner.get_subgraphs())[task.name], task.state
        self._check(changes, owner)
        if not changes:
            return None
        try:
            self._app.update_state(state.config, changes)
        except InvalidUpdateError:
            # After a round of several nodes, there is no last one for the update to come from.
            if owner is not self._app:
                raise
            return Command(update=changes)
        return None

    def show(self, mode: str, chunk: Any) -> None:
        if mode == "updates" and "__interrupt__" in chunk:
            self._is_paused = True
        elif mode != self._mode:
            return
        elif mode == "updates":
            for node, update in chunk.items():
                print(f"[{node}] {as_json(update)}", flush=True)
        elif mode == "messages":
            print(chunk[0].text, end="", flush=True)
        else:
            print(as_json(chunk), flush=True)

    def finish(self) -> None:
        if self._mode == "messages":
            print()
        if self._is_paused:
            advice = f"To go on, pass --resume --thread {self._thread!r}." if is_lasting(self._app) else NO_MEMORY
            print(f"Paused. {advice}", file=sys.stderr)


def inspect_history(app: Any, script: str, history: Callable, replay: Callable) -> None:
    parser = ArgumentParser(description="Prints a thread's checkpoints, oldest first, as lines of JSON.")
    parser.add_argument("--thread", help=THREAD_HELP)
    parser.add_argument("--replay", metavar="CHECKPOINT", help="run again what followed it, and print the state")
    arguments = parser.parse_args()
    if not is_lasting(app):
        parser.error(NO_MEMORY)
    arguments.thread = arguments.thread or default_thread(app, script)
    states = {state.config["configurable"]["checkpoint_id"]: state for state in history(arguments.thread)}
    if not states:
        parser.error(f"There is no thread {arguments.thread!r}.")
    if arguments.replay is None:
        for checkpoint, state in states.items():
            step = state.metadata["step"]
            print(as_json({"checkpoint": checkpoint, "step": step, "next": state.next, "values": state.values}))
    elif arguments.replay in states:
        print(as_json(asyncio.run(replay(arguments.thread, arguments.replay))))
    else:
        parser.error(f"The thread has no checkpoint {arguments.replay!r}.")
`;
