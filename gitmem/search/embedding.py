"""The embedding model, which turns texts into vectors, and the arithmetic on those vectors.

Only call `model` where `embedding_files.has_model` is true.
"""

from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitmem.errors import GitmemError
from gitmem.search.embedding_files import TOKENIZER, WEIGHTS, damaged, find_folder
from gitmem.search.tokenizer import Tokenizer, vocabulary

Floats = NDArray[np.float32]
Packed = NDArray[np.int8]

DIMENSIONS = 256
_SCALE = 400  # hardly any component of a unit vector exceeds 127 / 400
_ROWS_AT_ONCE = 1024  # so that their float copy stays in the processor's cache
_LETTERS_PER_TOKEN = 3


class Model:
    """WordLlama. The vector of a text is the sum of the vectors of its tokens."""

    def __init__(self, folder: Path) -> None:
        self.tokens = Tokenizer(vocabulary((folder / TOKENIZER.path).read_bytes()).get).encode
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
