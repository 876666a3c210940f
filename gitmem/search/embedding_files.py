"""Where the files of the embedding model are. Without them, search goes by words alone.

The model is WordLlama: a static vector for each token, so that embedding a text needs no neural network.
`embedding_download` fetches the files, and `embedding` reads them.
"""

import hashlib
import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from gitmem.home import Home

FOLDER_VARIABLE = "GITMEM_EMBEDDINGS"
HINT = (
    "Search and recall go by words alone. To match by meaning too, run `gitmem embeddings download` (19 MB)."
)


class ModelFile(NamedTuple):
    """One file of the model, exactly as its makers publish it."""

    path: str  # inside the model's folder, which is laid out like the makers' package
    size: int
    sha256: str

    def matches(self, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.sha256


WEIGHTS = ModelFile(
    "weights/l2_supercat_256.safetensors",
    16_384_096,
    "64b47a2dc493cb8e85944076601189739852d7b64e0e1eedcb1937a251cd9fd5",
)
TOKENIZER = ModelFile(
    "tokenizers/l2_supercat_tokenizer_config.json",
    1_842_796,
    "93248f2a9ec36c7b35f700a033d5f36228aae48db61aee31007fa49062cdeb68",
)
FILES = (WEIGHTS, TOKENIZER)


def own_folder() -> Path:
    """The folder that a download goes to."""
    named = os.environ.get(FOLDER_VARIABLE)
    return Path(named).expanduser() if named else Home.from_environment().path / "embeddings"


def find_folder() -> Path | None:
    """The folder that holds the model: gitmem's own, or else that of the makers' package, if it is installed."""
    folders = [own_folder()]
    if not os.environ.get(FOLDER_VARIABLE) and (package := find_spec("wordllama")):
        folders += map(Path, package.submodule_search_locations or ())
    return next(filter(_is_complete, folders), None)


def has_model() -> bool:
    """Whether search can go by meaning too. It is cheap, and its answer can change while a process runs."""
    return find_folder() is not None


def is_intact(folder: Path) -> bool:
    """Whether the files that `find_folder` found have the right hashes. That is too slow for every search."""
    return all(file.matches((folder / file.path).read_bytes()) for file in FILES)


def damaged(folder: Path) -> str:
    """What to tell the user about a model that is not intact."""
    return f"The embedding model in {folder} is damaged. Run `gitmem embeddings download`."


def _is_complete(folder: Path) -> bool:
    try:
        return all((folder / file.path).stat().st_size == file.size for file in FILES)
    except OSError:
        return False
