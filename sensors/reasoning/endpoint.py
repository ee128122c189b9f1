"""A vision-language model behind an OpenAI-compatible endpoint that the user has named."""

import logging
import os
import re
import time
from collections.abc import Mapping, Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import urlsplit

import httpx2 as httpx
import numpy as np

from ..errors import HippocamError, without_secrets
from .messages import Message, Turn, user_message
from .thoughts import THINKING_TOKENS

log = logging.getLogger(__name__)

KEY_VARIABLE = "HIPPOCAM_API_KEY"
TIMEOUT_S = 60.0
THINKING_TIMEOUT_S = 300.0
PAUSES_S = (0.5, 2.0)
LONGEST_PAUSE_S = 120.0
PASSING_FAULTS = {408, 429, 500, 502, 503, 504}
BAD_REQUESTS = {400, 422}
# Large models are wordier than the small one that callers size their answers for.
WORDINESS = 20
# The older name comes first: a service that lacks it says so, but one that lacks the newer may ignore it in silence.
LIMIT_NAMES = ("max_tokens", "max_completion_tokens")


class Endpoint:
    """It learns from the first replies which parameters the service refuses, and whether the model needs to think."""

    def __init__(self, url: str, model: str) -> None:
        self._url = url
        self._model = model
        self._refused: set[str] = set()
        self._thinks = False
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise self._fault(str(error)) from None
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._url = parts._replace(path=path, fragment="").geturl()

    def reply(self, prompt: str, images: Sequence[np.ndarray] = (), longest: int = 40) -> str:
        return self.chat([user_message(prompt, images)], longest=longest).text

    def chat(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] = (), longest: int = 40) -> Turn:
        """The model's next turn, which is whole. `tools` are in OpenAI's format, and `longest` is in tokens."""
        body = {"model": self._model, "messages": list(messages)} | ({"tools": list(tools)} if tools else {})
        for thinks in (True,) if self._thinks else (False, True):
            room = WORDINESS * longest + THINKING_TOKENS * thinks
            turn = self._complete(body, room, THINKING_TIMEOUT_S if thinks else TIMEOUT_S)
            if turn.refusal:
                raise self._fault(f"it would not answer: {_brief(str(turn.refusal))}")
            if not turn.is_cut:
                self._thinks = thinks
                return turn
        raise self._fault(f"its reply was cut off, though it had {THINKING_TOKENS} tokens to think in")

    def _complete(self, body: dict[str, Any], room: int, timeout_s: float) -> Turn:
        limit = next((name for name in LIMIT_NAMES if name not in self._refused), None)
        wishes = ({limit: room} if limit else {}) | ({} if "temperature" in self._refused else {"temperature": 0})
        response = self._post(body | wishes, timeout_s)
        if response.status_code in BAD_REQUESTS and (refused := _named(response, list(wishes))):
            # The refusal lasts only if doing without was the remedy.
            before, self._refused = self._refused, self._refused | refused
            try:
                return self._complete(body, room, timeout_s)
            except HippocamError:
                self._refused = before
                raise
        if not response.is_success:
            raise self._fault(_complaint(response))
        try:
            return Turn.of(response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._fault(f"its reply is not a chat completion: {_brief(response.text)}") from None

    def _post(self, body: dict[str, Any], timeout_s: float) -> httpx.Response:
        """The first response that another try wouldn't change."""
        headers, cause = self._credentials(), ""
        for pause_s in (*PAUSES_S, None):
            asked_s = 0.0
            try:
                # No proxy and no redirect: the pictures go to the named host alone.
                response = httpx.post(self._url, json=body, headers=headers, timeout=timeout_s, trust_env=False)
            except httpx.TimeoutException:
                cause = f"no reply within {timeout_s:g} s"
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause = str(error) or type(error).__name__
            else:
                if response.status_code not in PASSING_FAULTS:
                    return response
                cause, asked_s = _complaint(response), _asked_pause_s(response.headers)
            if asked_s > LONGEST_PAUSE_S:
                raise self._fault(f"it asks for a wait of {asked_s:.0f} s, with {cause}")
            if pause_s is not None:
                if asked_s > pause_s:
                    log.info("Waiting %.0f s, as the endpoint asks", asked_s)
                time.sleep(max(pause_s, asked_s))
        raise self._fault(cause)

    def _credentials(self) -> dict[str, str]:
        if not (key := _key()):
            return {}
        if not (key.isascii() and key.isprintable()):
            raise self._fault(f"{KEY_VARIABLE} holds a character that no key has")
        # Azure's dated API takes keys in a header of its own.
        is_azure = "api-version=" in urlsplit(self._url).query
        return {"Authorization": f"Bearer {key}"} | ({"api-key": key} if is_azure else {})

    def _fault(self, cause: str) -> HippocamError:
        return HippocamError(without_secrets(f"can't use the endpoint {self._url}: {cause}"))


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _named(response: httpx.Response, parameters: list[str]) -> set[str]:
    """Those that an error speaks of. Only OpenAI has a field for that, and gateways pass on just its words."""
    return {name for name in parameters if name in response.text}


def _complaint(response: httpx.Response) -> str:
    if response.status_code in (401, 403):
        return f"status {response.status_code}; put its key in {KEY_VARIABLE}"
    return f"status {response.status_code}: {_brief(response.text)}"


def _brief(said: str) -> str:
    """The service's words for an error message, on one line and without the key."""
    return " ".join((said.replace(key, "...") if (key := _key()) else said).split())[:200]


def _asked_pause_s(headers: httpx.Headers) -> float:
    """From Retry-After, in seconds or as a date, or from the finer header that OpenAI and Azure add."""
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "")):
            return float(value) * unit_s
    try:
        return mktime_tz(date) - time.time() if (date := parsedate_tz(headers.get("retry-after"))) else 0.0
    except (ValueError, OverflowError):
        return 0.0
