"""Tells how close a prompt is to a memory in meaning, with the embedding model but without numpy.

The prompt hook has no time to load the model. So the worker copies the tokenizer's vocabulary into the index, and
the hook reads from the model's file only the few rows that a prompt needs. Memories are embedded the same way, as
soon as they are indexed, so that a turn which adds one does not load numpy either.
"""

import math
import os
import struct
from functools import lru_cache
from operator import mul
from sqlite3 import Connection

from gitmem.index.bm25 import STATEMENT_WORDS, Bm25
from gitmem.search.tokenizer import Tokenizer, vocabulary

_FEWEST_MEMORIES = 10  # fewer fit in the rules file, and are not worth a copy of the vocabulary
_ROW = struct.Struct("<256e")  # a vector, in the model's file and in the index
_USUAL_COSINE = 0.28  # of texts that share a word by chance
_SAMPLE, _ABOVE_SAMPLE = 10, 0.05
_BATCH = 500
_UNEMBEDDED = f"""SELECT number, text FROM items WHERE number IN (SELECT rowid FROM {STATEMENT_WORDS}
    WHERE rowid > (SELECT coalesce(max(number), 0) FROM memory_vectors) ORDER BY rowid LIMIT {_BATCH})"""


def closeness(db: Connection, weights: str, text: str, numbers: list[int]) -> dict[int, float]:
    """Return by how much a text's cosine with each of these memories exceeds the usual one, if it has a vector.

    `weights` is the model's file.
    """
    try:
        (vector,) = _embed(db, weights, [text])
    except (OSError, struct.error):  # the model has been deleted or damaged since the worker saw it
        return {}

    def cosines(clause: str) -> dict[int, float]:
        rows = db.execute(f"SELECT number, vector FROM memory_vectors {clause}")
        return {number: sum(map(mul, vector, _ROW.unpack(row))) for number, row in rows}

    # To the model, all texts in a language that it does not know are alike. A sample of memories shows that.
    sample = cosines(f"ORDER BY number LIMIT {_SAMPLE}").values()
    usual = max(_USUAL_COSINE, sum(sample) / _SAMPLE + _ABOVE_SAMPLE)
    found = cosines(f"WHERE number IN ({','.join(map(str, numbers))})")
    return {number: cosine - usual for number, cosine in found.items()}


def fill(db: Connection) -> None:
    """Embed the memories that have no vector yet, if there is a model."""
    if Bm25(db, STATEMENT_WORDS).size < _FEWEST_MEMORIES or not (weights := _note_model(db)):
        return
    while rows := db.execute(_UNEMBEDDED).fetchall():
        # Before the transaction, which others wait for.
        vectors = _embed(db, weights, [text for _, text in rows])
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany(
                "INSERT OR IGNORE INTO memory_vectors SELECT number, ? FROM items WHERE number = ?",
                [(_ROW.pack(*vector), number) for vector, (number, _) in zip(vectors, rows, strict=True)],
            )


def _note_model(db: Connection) -> str:
    """Store where the model's weights are, with its vocabulary, and return that path. It is empty with no model."""
    from gitmem.search.embedding_files import TOKENIZER, WEIGHTS, find_folder, is_intact

    folder = find_folder()
    weights = os.path.abspath(folder / WEIGHTS.path) if folder else ""
    (known,) = db.execute("SELECT coalesce(max(weights), '') FROM model").fetchone()
    if weights != known:
        if folder and not is_intact(folder):
            return ""
        ids = vocabulary((folder / TOKENIZER.path).read_bytes()) if folder else {}
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("DELETE FROM model")
            db.execute("INSERT INTO model VALUES (?)", (weights,))
            db.executemany("INSERT OR IGNORE INTO model_tokens VALUES (?, ?)", sorted(ids.items()))
    return weights


def _embed(db: Connection, weights: str, texts: list[str]) -> list[list[float]]:
    """Return a vector of length one for each text: the sum of its tokens' rows."""

    @lru_cache(maxsize=50_000)
    def id_of(piece: str) -> int | None:
        row = db.execute("SELECT id FROM model_tokens WHERE piece = ?", (piece,)).fetchone()
        return int(row[0]) if row else None

    tokenizer, vectors = Tokenizer(id_of), []
    with open(weights, "rb", buffering=0) as file:
        # A safetensors file is the length of a header, the header, and then the table.
        start = 8 + int.from_bytes(file.read(2), "little")
        for text in texts:
            rows = [(0.0,) * 256]
            for token in tokenizer.encode(text.lower().encode(errors="replace").decode()):
                file.seek(start + token * _ROW.size)
                rows.append(_ROW.unpack(file.read(_ROW.size)))
            total = list(map(sum, zip(*rows, strict=True)))
            length = math.hypot(*total)
            vectors.append([part / length if 0 < length < math.inf else 0.0 for part in total])
    return vectors
