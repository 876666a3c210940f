"""Asks an OpenAI-compatible endpoint one question."""

import json
import time
from urllib.parse import urlsplit

import httpx2

from gitmem.config import Config
from gitmem.llm import choice, context
from gitmem.llm.answer import MAX_BYTES, Reply
from gitmem.llm.failures import BadAnswer, PromptCut, Unavailable, timed_out

_PATH = "/chat/completions"


def ask(settings: Config, key: str, instructions: str, material: str) -> Reply:
    """Send one request. Raises Unavailable or BadAnswer, with a message for the user."""
    if key and choice.exposes_key(settings.ai_base_url):
        raise Unavailable("The key is not sent across the internet unencrypted. Use https in ai.base_url.")
    base = urlsplit(settings.ai_base_url)
    # Servers disagree on temperature, token limits and JSON modes, so none is asked for.
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    deadline = time.monotonic() + settings.ai_timeout
    body = bytearray()
    try:
        with httpx2.stream(
            "POST",
            base._replace(path=base.path.rstrip("/").removesuffix(_PATH) + _PATH).geturl(),
            json={"model": settings.ai_model, "messages": messages, "stream": False},
            headers={"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=settings.ai_timeout,
            follow_redirects=False,
            trust_env=not choice.is_on_this_machine(settings),  # a proxy would take the chat elsewhere
        ) as response:
            _check_status(response)
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise BadAnswer("The endpoint's answer was larger than 1 MB.")
                if time.monotonic() > deadline:
                    raise timed_out("The endpoint", settings.ai_timeout)
    except httpx2.TimeoutException:
        raise timed_out("The endpoint", settings.ai_timeout) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise Unavailable(
            f"The connection to {base.netloc} failed ({type(error).__name__}). Check the server and ai.base_url."
        ) from None
    return parse_reply(bytes(body), instructions, material)


def _check_status(response: httpx2.Response) -> None:
    code = response.status_code
    if code == 429:
        wait = response.headers.get("Retry-After", "")
        seconds = int(wait[:9]) if wait.isascii() and wait.isdigit() else 0
        raise Unavailable("The endpoint's rate limit or quota was reached (HTTP 429).", seconds)
    if code in (401, 403):
        raise Unavailable(f"The endpoint refused the key (HTTP {code}). Run `gitmem config set ai.api_key`.")
    if 300 <= code < 400:
        raise Unavailable(f"The endpoint redirects (HTTP {code}). Put its final address in ai.base_url.")
    if code in (400, 413, 422):
        raise BadAnswer(f"The endpoint refused the request (HTTP {code}). Check ai.model and ai.context.")
    if code != 200:
        advice = " Check ai.base_url and ai.model." if code < 500 else ""
        raise Unavailable(f"The endpoint failed with HTTP {code}.{advice}")


def parse_reply(body: bytes, instructions: str, material: str) -> Reply:
    """Reads the body of a chat completion. Raises if the prompt or the answer was cut short."""
    try:
        answer = json.loads(body)
        first = answer["choices"][0]
        content = first["message"]["content"] or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BadAnswer("The endpoint's answer was not a chat completion. Check ai.base_url.") from None
    if context.was_cut(instructions, material, kept := _count(answer, "prompt_tokens")):
        raise PromptCut(kept)
    if first.get("finish_reason") == "length":
        raise BadAnswer("The model's answer was cut short. Give it a larger context or output limit.")
    return Reply(text, _count(answer, "total_tokens"))


def _count(answer: dict[str, object], name: str) -> int:
    usage = answer.get("usage")
    tokens = usage.get(name) if isinstance(usage, dict) else 0
    return tokens if isinstance(tokens, int) and 0 < tokens < 10**9 else 0
