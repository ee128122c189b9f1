"""The messages of OpenAI's chat format: those that a model is sent, and the turn that it takes in reply."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.images import to_jpeg
from .thoughts import answer_in

Message = dict[str, Any]

OUT_OF_ROOM = {"length", "model_length"}
STOPPED = {"content_filter", "error", "abort"}


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may not be valid."""


@dataclass(frozen=True)
class Turn:
    text: str
    """Without the model's thoughts. It is empty if the model said nothing, or only called tools."""
    calls: tuple[ToolCall, ...]
    message: Message
    """As it came. It goes back before the results of its calls, since a service may sign or resume the thoughts."""
    is_cut: bool
    refusal: str | None

    @classmethod
    def of(cls, completion: Any) -> "Turn":
        """Raises LookupError, TypeError or AttributeError for what is not a chat completion."""
        choice = completion["choices"][0]
        message, reason = choice["message"], choice.get("finish_reason")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        text = answer_in(content)
        calls = tuple(
            ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])
            for call in message.get("tool_calls") or ()
        )
        refusal = message.get("refusal") or (f"its finish_reason is {reason}" if reason in STOPPED else None)
        return cls(text or "", calls, message, reason in OUT_OF_ROOM or (text is None and not calls), refusal)


def user_message(text: str, images: Sequence[np.ndarray] = ()) -> Message:
    urls = (f"data:image/jpeg;base64,{base64.b64encode(to_jpeg(image)).decode()}" for image in images)
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": "user", "content": [*pictures, {"type": "text", "text": text}]}
