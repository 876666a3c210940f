"""The embedding model, which turns texts into vectors, and the arithmetic on those vectors.

Only call `model` where `embedding_files.has_model` is true.
"""

import json
import re
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitmem.errors import GitmemError
from gitmem.search.embedding_files import TOKENIZER, WEIGHTS, damaged, find_folder

Floats = NDArray[np.float32]
Packed = NDArray[np.int8]

DIMENSIONS = 256
_SCALE = 400  # hardly any component of a unit vector exceeds 127 / 400
_ROWS_AT_ONCE = 1024  # so that their float copy stays in the processor's cache
_LETTERS_PER_TOKEN = 3

_SPACE = "▁"  # how the tokenizer writes a space
# A token is letters or signs, perhaps after spaces, or one digit. The bounds keep the time to merge a run linear.
_CHUNK = re.compile(r"▁{0,64}(?:[^\W\d_]{1,64}|(?:[^\w▁\n]|_){1,64})|▁{1,64}|.", re.S)


class Tokenizer:
    """Llama 2's byte-pair encoding.

    The `tokenizers` library gives the same ids, but takes 40 MB of memory and installs a client for a model hub.
    """

    def __init__(self, file: Path) -> None:
        # Only the vocabulary is parsed. The list of merges after it is larger, and follows from the ids.
        data = file.read_bytes()
        vocabulary = data[data.index(b"{", data.index(b'"vocab":')) : data.rindex(b'"merges":')]
        self._ids: dict[str, int] = json.loads(vocabulary.rstrip(b", \r\n"))
        self._encode_chunk = lru_cache(maxsize=5000)(self._merge)

    def encode(self, text: str) -> list[int]:
        chunks = _CHUNK.findall(_SPACE + text.replace(" ", _SPACE)) if text else []
        return list(chain.from_iterable(map(self._encode_chunk, chunks)))

    def _merge(self, chunk: str) -> tuple[int, ...]:
        """Starts from single characters, and keeps joining the two neighbours that make the commonest token."""
        pieces = list(chunk)
        while True:
            pairs = enumerate(map(str.__add__, pieces, pieces[1:]))
            # A lower id is a commoner token, except that runs of spaces are joined last.
            ranked = [(pair[-1] == _SPACE, self._ids[pair], at) for at, pair in pairs if pair in self._ids]
            if not ranked:
                return tuple(chain.from_iterable(map(self._ids_of, pieces)))
            at = min(ranked)[-1]
            pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]

    def _ids_of(self, piece: str) -> list[int]:
        """A character that has no token is spelt in bytes."""
        if piece in self._ids:
            return [self._ids[piece]]
        return [self._ids[f"<0x{byte:02X}>"] for byte in piece.encode(errors="replace")]


class Model:
    """WordLlama. The vector of a text is the sum of the vectors of its tokens."""

    def __init__(self, folder: Path) -> None:
        self.tokens = Tokenizer(folder / TOKENIZER.path).encode
        self._weights = folder / WEIGHTS.path

    def embed(self, texts: list[str]) -> Floats:
        """A row of length one for each text."""
        sums = self._sums(texts)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9
        return sums

    def _sums(self, texts: list[str]) -> Floats:
        tokens = [self.tokens(text) for text in texts]
        distinct = sorted(set(chain.from_iterable(tokens)))
        vectors, row_of = self._read_vectors(distinct), {token: row for row, token in enumerate(distinct)}
        sums = np.zeros((len(texts), DIMENSIONS), np.float32)
        for row, ids in enumerate(tokens):
            sums[row] = vectors.take([row_of[token] for token in ids], axis=0).sum(axis=0)
        return sums

    def _read_vectors(self, tokens: list[int]) -> Floats:
        """Reads only these rows, since every editor window's MCP server would otherwise hold the whole table."""
        rows = np.empty((len(tokens), DIMENSIONS), "<f2")
        with self._weights.open("rb", buffering=0) as file:
            # A safetensors file is the length of a header, the header, and then the table.
            start = 8 + int.from_bytes(file.read(8), "little")
            for token, row in zip(tokens, rows, strict=True):
                file.seek(start + token * row.nbytes)
                file.readinto(row.data)
        return rows.astype(np.float32)

    def knows(self, word: str) -> bool:
        """Whether the word has a vector worth using.

        Gibberish and other scripts fall into tiny tokens, whose sum resembles any other such sum.
        """
        return word.isascii() and word.isalpha() and len(word) >= _LETTERS_PER_TOKEN * len(self.tokens(word))

    def salience(self, word: str) -> float:
        """How much the word says, around one. Training left words that say little with short vectors."""
        if not self.knows(word):
            return 1.25
        return float(np.sqrt(np.linalg.norm(self._sums([word])) / 10))


def model() -> Model:
    """The installed model, loaded once."""
    if folder := find_folder():
        return _load(folder)
    raise GitmemError("The embedding model is not installed. Run `gitmem embeddings download`.")


@cache
def _load(folder: Path) -> Model:
    try:
        return Model(folder)
    except ValueError:
        raise GitmemError(damaged(folder)) from None


def pack(vectors: Floats) -> Packed:
    """The vectors at one byte for each component, as the index stores them."""
    packed: Packed = np.clip(np.rint(vectors * _SCALE), -127, 127).astype(np.int8)
    return packed


def cosines(packed: Packed, vectors: Floats) -> Floats:
    """The cosine similarities, with a row for each packed vector and a column for each of the others."""
    found = np.empty((len(packed), len(vectors)), np.float32)
    # Whole numbers add up exactly, so that a score does not depend on where its row lies.
    others = pack(vectors).astype(np.float32)
    for start in range(0, len(packed), _ROWS_AT_ONCE):
        rows = packed[start : start + _ROWS_AT_ONCE].astype(np.float32)
        # Not `@`: it wakes BLAS's threads, which stall while a build keeps the processors busy.
        np.einsum("ij,kj->ik", rows, others, out=found[start : start + _ROWS_AT_ONCE])
    found /= _SCALE**2
    return found
