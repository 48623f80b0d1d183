export const WIRING = `"""The edges and nodes that a graph's file implies."""

import inspect
from collections.abc import Callable, Sequence
from copy import copy
from itertools import count
from operator import add
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.graph import END, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Send

_branches = count(1)


def _named(route: Callable, name: str) -> Callable:
    # LangGraph refuses two branches of one name from a node.
    route.__name__ = f"{name} ({next(_branches)})"
    return route


def read(state: Any, field: str) -> Any:
    """A field of a TypedDict or Pydantic state, or None."""
    return dict(state).get(field)


def append(current: list | None, written: Any) -> list:
    """A reducer that adds a list's items, or one item."""
    return [*(current or []), *(written if isinstance(written, list) else [written])]


def route_by(router: Callable, *keys: str) -> Callable:
    """Checks a router's answer against the keys of its edge. True and False match in any spelling."""

    def key_of(value: Any) -> Any:
        if isinstance(value, Send):
            return value
        spellings = ["END", END] if value in ("END", END) else [str(value)]
        if not keys:
            return spellings[-1]
        for key in (str(value), *keys):
            if key in keys and (key in spellings or (isinstance(value, bool) and key.title() == str(value))):
                return key
        raise ValueError(f"The router {router.__name__} gave {value!r}, which is none of {list(keys)}.")

    def keys_of(answer: Any) -> list:
        return [key_of(value) for value in (answer if isinstance(answer, list | tuple) else [answer])]

    takes_config = "config" in inspect.signature(router).parameters

    def ask(state: Any) -> Any:
        return router(state, config=get_config()) if takes_config else router(state)

    def route(state):
        return keys_of(ask(state))

    async def aroute(state):
        return keys_of(await ask(state))

    return _named(aroute if inspect.iscoroutinefunction(router) else route, router.__name__)


def route_on(field: str) -> Callable:
    """Follows the name that a supervisor wrote to the field."""

    def route(state):
        value = read(state, field)
        if not value:
            raise ValueError(f"Nothing has written the route_field {field!r}, which the edge reads.")
        return END if value == "END" else value

    return _named(route, f"route on {field}")


def fan_out(target: str, *, field: str, key: str) -> Callable:
    """Runs the target once for each item of the field, side by side."""

    def route(state):
        items = read(state, field) or []
        if not isinstance(items, list | tuple):
            raise TypeError(f"The fan_out needs a list in {field!r}, which holds {items!r}.")
        return [Send(target, {key: item}) for item in items]

    return _named(route, f"each of {field}")


def _gain(reducer: Callable, before: Any, after: Any) -> Any:
    """The write with which the reducer gets from before to after."""
    if isinstance(before, int | float) and isinstance(after, int | float):
        gain = after - before
        # A sum of floats may come back a last digit off.
        if isinstance(gain, float) and reducer is add:
            return gain
    elif isinstance(before, dict) and isinstance(after, dict):
        gain = {key: value for key, value in after.items() if key not in before or before[key] != value}
    elif isinstance(before, list | tuple | str) and isinstance(after, type(before)):
        gain = after[len(before) :]
    else:
        return after
    return gain if reducer(copy(before), gain) == after else after


def sub_agent(app: CompiledStateGraph, parent: StateGraph) -> Runnable:
    """Runs a graph as one node. Its whole state would pass the parent's reducers again, so it gives back its changes."""

    def changes(given: dict, final: dict) -> dict:
        update = {}
        for field, value in final.items():
            if field in given and given[field] == value:
                continue
            reducer = getattr(parent.channels.get(field), "operator", None)
            has_grown = reducer and field in given and hasattr(app.channels[field], "operator")
            update[field] = _gain(reducer, given[field], value) if has_grown else value
        return update

    # A node may change a list or a dict in place.
    def snapshot(state):
        return {field: copy(value) if isinstance(value, list | dict) else value for field, value in dict(state).items()}

    def run(state, config):
        return changes(snapshot(state), app.invoke(state, config))

    async def arun(state, config):
        return changes(snapshot(state), await app.ainvoke(state, config))

    return RunnableLambda(run, afunc=arun)


def _calls_in_message(state: Any, conversation: str) -> list:
    messages = read(state, conversation)
    return getattr(messages[-1], "tool_calls", []) if messages else []


def route_tools(node: str, conversation: str) -> Callable:
    """Goes to the tools if the last message has calls, or else tool_calls in the state or the node's update."""

    def route(state):
        if _calls_in_message(state, conversation):
            return "tools"
        # If tool_calls is no field, only this function sees it, so it is sent along.
        return Send(node, dict(state)) if read(state, "tool_calls") else END

    return _named(route, f"calls for {node}")


def offered(tools: Sequence[BaseTool]) -> list[BaseTool]:
    """The tools as a model sees them: an MCP entry stands for all the tools of its server."""
    return [each for tool in tools for each in getattr(tool, "remote_tools", lambda own=tool: [own])()]


def tool_node(tools: Sequence[BaseTool], conversation: str) -> Runnable:
    """LangGraph's ToolNode. It is made when it runs, so importing a graph connects to no server."""

    def run(state):
        asked = []
        if not _calls_in_message(state, conversation):
            # A provider refuses a result that follows no call.
            calls = [{"id": uuid4().hex, "args": {}, **call} for call in read(state, "tool_calls") or []]
            asked = [AIMessage("", tool_calls=calls)] if calls else []
        given = {**dict(state), conversation: [*(read(state, conversation) or []), *asked]}

        def finish(update):
            if not isinstance(update, dict):
                return update
            # Left as it is, tool_calls would send the loop round for ever.
            return {conversation: [*asked, *update[conversation]], "tool_calls": []}

        node = ToolNode([*tools, *offered(tools)], messages_key=conversation)
        return RunnableLambda(lambda _: given) | node | finish

    return RunnableLambda(run)
`;
