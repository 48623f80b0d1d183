export const MODELS = String.raw`"""Prompts and models for chains."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableLambda
from pydantic import BaseModel

from .wiring import offered


def as_text(value: Any) -> str:
    """Text as it is, a conversation as a transcript, and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and value and all(isinstance(item, BaseMessage) for item in value):
        return "\n".join(f"{message.type}: {message.text}" for message in value)
    return json.dumps(value, ensure_ascii=False, default=str)


def fill(template: str, text_of: Callable[[str], str]) -> str:
    """Fills in {name}, in one pass. Any other brace, as in an example of JSON, stays."""
    is_escaped = "{{" in template

    def replace(match: re.Match) -> str:
        if match[1]:
            return text_of(match[1])
        return match[0][1:] if is_escaped else match[0]

    return re.sub(r"\{\{|\}\}|\{([^\W\d]\w*)\}", replace, template)


@dataclass(frozen=True)
class ChainSettings:
    """One entry under "chains". Calling model() gives the chat model itself."""

    model: Callable[[], BaseChatModel]
    template: str
    tools: Sequence[str] = ()

    def prompt(self) -> Runnable:
        """Makes the model's messages from text, a conversation, or the prompt's variables."""
        return RunnableLambda(self._messages, name="prompt")

    def llm(self, tools_from: str | None = None) -> Runnable:
        """The model, made on first use. It is offered the chain's tools, from the package tools_from."""

        @cache
        def make() -> Runnable:
            known = import_module(tools_from).tools if tools_from else []
            tools = offered([tool for tool in known if tool.name in self.tools])
            return self.model().bind_tools(tools) if tools else self.model()

        return RunnableLambda(lambda _: make(), name="llm")

    def _messages(self, given: Any) -> list[BaseMessage]:
        if isinstance(given, Mapping | BaseModel):
            variables = dict(given)
        else:
            variables = {"messages" if isinstance(given, list) else "input": given}
        unused = dict(variables)

        def text_of(name: str) -> str:
            if name not in variables:
                raise ValueError(f"The chain's prompt needs {{{name}}}. Pass it in the input.")
            unused.pop(name, None)
            return as_text(variables[name])

        system = fill(self.template, text_of)
        history = convert_to_messages(unused.pop("messages", None) or [])
        parts = [as_text(unused.pop("input", None))]
        parts += [f"{name}: {as_text(value)}" for name, value in unused.items()]
        request = "\n\n".join(part for part in parts if part)
        if not request and not history:
            # Every provider needs a user's message.
            return [HumanMessage(system)]
        return [SystemMessage(system), *history, *([HumanMessage(request)] if request else [])]
`;
