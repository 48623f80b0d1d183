export const SUPERVISION = String.raw`"""Has a model choose the agent that goes next."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langgraph.graph import END

from .models import as_text, fill


@dataclass(frozen=True)
class Supervisor:
    """One supervisor node. Its routes are the agents' names, with their descriptions."""

    model: Callable[[], BaseChatModel]
    field: str
    routes: Mapping[str, str]
    conversation: str | None = None
    template: str = "You supervise a team of agents."

    def decide(self, state: Any) -> dict:
        """Gives the update that names the agent. An answer that names none is sent back once."""
        model, messages = self.model(), self._question(dict(state))
        answer = model.invoke(messages).text
        if self._route_in(answer) is None:
            answer = model.invoke(messages + self._complaint(answer)).text
        return self._update(answer)

    async def adecide(self, state: Any) -> dict:
        """The same, in an async node."""
        model, messages = self.model(), self._question(dict(state))
        answer = (await model.ainvoke(messages)).text
        if self._route_in(answer) is None:
            answer = (await model.ainvoke(messages + self._complaint(answer))).text
        return self._update(answer)

    @property
    def _names(self) -> list[str]:
        return [*self.routes, END]

    def _question(self, state: dict) -> list[BaseMessage]:
        variables = {"routes_to": ", ".join(self.routes), **state}
        system = [
            fill(self.template, lambda name: as_text(variables.get(name, f"{{{name}}}"))),
            "Choose who acts next:",
            *(f"- {name}: {about}" if about else f"- {name}" for name, about in self.routes.items()),
            f"- {END}: no agent is needed",
            f"Answer with JSON alone: {as_text({self.field: '<name>'})}",
        ]
        rest = {name: value for name, value in state.items() if name != self.field}
        return [SystemMessage("\n".join(system)), HumanMessage(as_text(state.get(self.conversation) or rest))]

    def _complaint(self, answer: str) -> list[BaseMessage]:
        complaint = f"That names no agent. Choose one of: {', '.join(self._names)}."
        return [AIMessage(answer or "(nothing)"), HumanMessage(complaint)]

    def _update(self, answer: str) -> dict:
        route = self._route_in(answer)
        if route is None:
            raise ValueError(f"The supervisor's model answered {answer[:200]!r}, which is none of {self._names}.")
        return {self.field: route}

    def _route_in(self, text: str) -> str | None:
        """Takes JSON, also inside prose or a code fence, or the bare name."""
        try:
            parsed = json.loads(text[text.find("{") : text.rfind("}") + 1])
            answer = str(parsed.get(self.field) or parsed.get("next") or parsed.get("choice"))
        except ValueError:
            answer = text
        if answer in self._names:
            return answer
        known = {"end": END, "finish": END, **{name.lower(): name for name in self._names}}
        return known.get(answer.strip().strip("\"'\x60*.").lower())
`;
