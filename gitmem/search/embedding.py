"""WordLlama's vectors, from the two files in its wheel. The package's own loader would try the network."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitmem.errors import GitmemError

Floats = NDArray[np.float32]
Packed = NDArray[np.int8]

DIMENSIONS = 256
_SCALE = 400  # hardly any component of a unit vector exceeds 127 / 400
_ROWS_AT_ONCE = 1024  # so that their float copy stays in the processor's cache
_LETTERS_PER_TOKEN = 3


class Model:
    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        weights = load_file(folder / "weights" / "l2_supercat_256.safetensors")
        self._weights: Floats = weights["embedding.weight"].astype(np.float32)
        settings: Any = Tokenizer.from_file(str(folder / "tokenizers" / "l2_supercat_tokenizer_config.json"))
        self._tokenizer = settings.compile() if hasattr(settings, "compile") else settings  # since 1.0

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def embed(self, texts: list[str]) -> Floats:
        """A row of length one for each."""
        sums = np.zeros((len(texts), DIMENSIONS), np.float32)
        for row, text in enumerate(texts):
            sums[row] = self._weights.take(self.tokens(text), axis=0).sum(axis=0)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9
        return sums

    def knows(self, word: str) -> bool:
        """Gibberish and other scripts fall into tiny tokens, whose sum resembles any other such sum."""
        return word.isascii() and word.isalpha() and len(word) >= _LETTERS_PER_TOKEN * len(self.tokens(word))

    def salience(self, word: str) -> float:
        """Around one. Training left words that say little with short vectors."""
        if not self.knows(word):
            return 1.25
        return float(np.sqrt(np.linalg.norm(self._weights[self.tokens(word)].sum(axis=0)) / 10))


@cache
def model() -> Model:
    package = find_spec("wordllama")
    try:
        return Model(Path(package.origin or "").parent if package else Path("wordllama"))
    except OSError as error:
        raise GitmemError(f"WordLlama's files cannot be read: {error}. Install gitmem again.") from None


def pack(vectors: Floats) -> Packed:
    packed: Packed = np.clip(np.rint(vectors * _SCALE), -127, 127).astype(np.int8)
    return packed


def cosines(packed: Packed, vectors: Floats) -> Floats:
    """A row for each packed vector and a column for each of the others."""
    found = np.empty((len(packed), len(vectors)), np.float32)
    # Whole numbers add up exactly, so that a score does not depend on where its row lies.
    others = pack(vectors).astype(np.float32)
    for start in range(0, len(packed), _ROWS_AT_ONCE):
        rows = packed[start : start + _ROWS_AT_ONCE].astype(np.float32)
        # Not `@`: it wakes BLAS's threads, which stall while a build keeps the processors busy.
        np.einsum("ij,kj->ik", rows, others, out=found[start : start + _ROWS_AT_ONCE])
    found /= _SCALE**2
    return found
