"""A vision-language model behind an OpenAI-compatible endpoint that the user has named."""

import base64
import os
import time
from collections.abc import Sequence

import httpx2 as httpx
import numpy as np

from ..data.images import to_jpeg
from ..errors import HippocamError, without_secrets

KEY_VARIABLE = "HIPPOCAM_API_KEY"
TIMEOUT_S = 60.0
PAUSES_S = (0.5, 2.0)
PASSING_FAULTS = {408, 429, 500, 502, 503, 504}


class Endpoint:
    def __init__(self, url: str, model: str) -> None:
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._model = model

    def reply(self, prompt: str, images: Sequence[np.ndarray] = (), longest: int = 40) -> str:
        pictures = (f"data:image/jpeg;base64,{base64.b64encode(to_jpeg(image)).decode()}" for image in images)
        content = [
            *({"type": "image_url", "image_url": {"url": url}} for url in pictures),
            {"type": "text", "text": prompt},
        ]
        # A model that thinks aloud needs more room than its answer does.
        body = {"model": self._model, "messages": [{"role": "user", "content": content}], "max_tokens": 20 * longest}
        response = self._post(body | {"temperature": 0})
        try:
            return response.json()["choices"][0]["message"]["content"].strip()
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._fault("its reply is not a chat completion") from None

    def _post(self, body: dict) -> httpx.Response:
        headers = {"Authorization": f"Bearer {key}"} if (key := os.environ.get(KEY_VARIABLE)) else {}
        cause = ""
        for pause_s in (0, *PAUSES_S):
            time.sleep(pause_s)
            try:
                # No proxy and no redirect: the pictures go to the named host alone.
                response = httpx.post(self._url, json=body, headers=headers, timeout=TIMEOUT_S, trust_env=False)
            except httpx.TimeoutException:
                cause = f"no reply within {TIMEOUT_S:g} s"
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause = str(error) or type(error).__name__
            else:
                if response.is_success:
                    return response
                cause = f"status {response.status_code}: {' '.join(response.text.split())[:200]}"
                if response.status_code in (401, 403):
                    cause = f"status {response.status_code}; put its key in {KEY_VARIABLE}"
                if response.status_code not in PASSING_FAULTS:
                    break
        raise self._fault(cause)

    def _fault(self, cause: str) -> HippocamError:
        return HippocamError(without_secrets(f"can't use the endpoint {self._url}: {cause}"))
