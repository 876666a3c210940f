"""Works out how many tokens the model can hold, and whether its server cut a request to fit."""

import re
from urllib.parse import urlsplit

from gitmem.config import Config
from gitmem.llm import choice

SMALLEST = 2048
_OLLAMA_PORT, _OLLAMA_DEFAULT = 11434, 4096
_HOSTED = 16_000  # far below what hosted models hold: it bounds the cost of a call
_TOKEN = r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[\u0400-\u04ff]{1,2}| {2,12}|[^ ]"


def size(settings: Config, learned: int = 0) -> int:
    """Return the context's size in tokens. `learned` is what a cut request has shown, if there was one."""
    address = urlsplit(settings.ai_base_url)
    is_local = address.port == _OLLAMA_PORT or not choice.is_public(address.hostname or "")
    assumed = settings.ai_context or (_OLLAMA_DEFAULT if is_local and not settings.ai_agent else _HOSTED)
    return max(SMALLEST, min(assumed, learned or assumed))


def for_request(context: int) -> int:
    """Return the tokens that a request may take. The rest is left for the answer."""
    return context * 3 // 4


def tokens(text: str) -> int:
    """An estimate that errs high. Llama 2's tokenizer gives about a sixth fewer, and newer ones fewer still."""
    wide = sum(1 if char < "\U00010000" else 3 for char in text if char >= "\u0800")  # often spelt in bytes
    return len(re.findall(_TOKEN, text)) + wide


def was_cut(instructions: str, material: str, counted: int) -> bool:
    """Whether a server dropped part of the prompt. Ollama does so with no error: only its count shows it."""
    if counted < SMALLEST // 4:  # no server cuts that short, so this is no true count
        return False
    # A word is at least one token. The instructions are left out, as some servers do not count what they cached.
    if counted < len(re.findall(r"[^\W\d_]+", material)):
        return True
    # A cut prompt fills the context or half of it, and that is a power of two nearly everywhere.
    at_a_limit = any(-1 <= counted - 2**power <= 4 for power in range(9, 18))
    return at_a_limit and counted < tokens(instructions + material)
