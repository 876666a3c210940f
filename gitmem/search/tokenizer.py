"""The embedding model's tokenizer, which is Llama 2's byte-pair encoding. The prompt hook imports this.

The `tokenizers` library gives the same ids, but takes 40 MB of memory and installs a client for a model hub.
"""

import json
import re
from functools import lru_cache
from itertools import chain

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from collections.abc import Callable

_SPACE = "▁"  # how the tokenizer writes a space
# A token is letters or signs, perhaps after spaces, or one digit. The bounds keep the time to merge a run linear.
_CHUNK = re.compile(r"▁{0,64}(?:[^\W\d_]{1,64}|(?:[^\w▁\n]|_){1,64})|▁{1,64}|.", re.S)


def vocabulary(file: bytes) -> dict[str, int]:
    """Return each token's id from the tokenizer's file. Its list of merges is larger, and follows from the ids."""
    listed = file[file.index(b"{", file.index(b'"vocab":')) : file.rindex(b'"merges":')]
    ids: dict[str, int] = json.loads(listed.rstrip(b", \r\n"))
    return ids


class Tokenizer:
    """Cuts texts into tokens. `id_of` returns a token's id, or None for what is no token."""

    def __init__(self, id_of: "Callable[[str], int | None]") -> None:
        self._id_of = id_of
        self._encode_chunk = lru_cache(maxsize=5000)(self._merge)

    def encode(self, text: str) -> list[int]:
        chunks = _CHUNK.findall(_SPACE + text.replace(" ", _SPACE)) if text else []
        return list(chain.from_iterable(map(self._encode_chunk, chunks)))

    def _merge(self, chunk: str) -> tuple[int, ...]:
        """Starts from single characters, and keeps joining the two neighbours that make the commonest token."""
        pieces = [chunk] if self._id_of(chunk) else list(chunk)
        while True:
            pairs = enumerate(map(str.__add__, pieces, pieces[1:]))
            # A lower id is a commoner token, except that runs of spaces are joined last.
            ranked = [(pair[-1] == _SPACE, found, at) for at, pair in pairs if (found := self._id_of(pair))]
            if not ranked:
                return tuple(chain.from_iterable(map(self._ids_of, pieces)))
            at = min(ranked)[-1]
            pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]

    def _ids_of(self, piece: str) -> list[int]:
        """A character that has no token is spelt in bytes."""
        if found := self._id_of(piece):
            return [found]
        return [self._id_of(f"<0x{byte:02X}>") or 0 for byte in piece.encode(errors="replace")]
