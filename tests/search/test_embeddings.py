"""Getting the embedding model, and doing without it."""

import os
import zipfile

import pytest

from gitmem.search.embedding_files import FILES, FOLDER_VARIABLE, WEIGHTS, find_folder

MODEL = find_folder()
needs_model = pytest.mark.skipif(not MODEL, reason="the embedding model is not installed")
METADATA = {
    "METADATA": "Metadata-Version: 2.1\nName: wordllama\nVersion: 0.4.0.post1\n",
    "WHEEL": "Wheel-Version: 1.0\n",
}


@pytest.fixture
def bare(machine, shop, tmp_path):
    """A machine without the model, whose pip sees only the folder `index`."""
    (tmp_path / "index").mkdir()
    machine.environment |= {
        FOLDER_VARIABLE: str(tmp_path / "model"),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": (tmp_path / "index").as_uri(),
    }
    machine.remember("The automobile is parked outside")
    return machine


def publish(folder, tampered=False):
    wheel = folder / "wordllama-0.4.0.post1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in METADATA.items():
            archive.writestr(f"wordllama-0.4.0.post1.dist-info/{name}", text)
        for file in FILES:
            data = bytes(file.size) if tampered else (MODEL / file.path).read_bytes()
            archive.writestr(f"wordllama/{file.path}", data)
    return wheel


def test_without_the_model_search_goes_by_words_and_says_how_to_get_it(bare, tmp_path):
    assert len(bare.json("search", "parking automobiles")) == 1
    searched = bare.gitmem("search", "car", cwd=bare.cwd)
    assert "automobile" not in searched.stdout and "gitmem embeddings download" in searched.stderr
    assert "gitmem embeddings download" in bare.ok("init")
    assert not (tmp_path / "model").exists()


@needs_model
def test_after_the_download_what_was_already_stored_is_found_by_meaning(bare, tmp_path):
    assert bare.json("search", "car") == []
    publish(tmp_path / "index")
    bare.ok("embeddings", "download")
    assert len(bare.json("search", "car")) == 1
    assert "embeddings download" not in bare.ok("init")


@needs_model
def test_a_damaged_model_is_reported_and_can_be_copied_again_from_a_folder(bare, tmp_path):
    bare.ok("embeddings", "download", "--from", publish(tmp_path))
    (tmp_path / "model" / WEIGHTS.path).write_bytes(bytes(WEIGHTS.size))
    assert "damaged" in bare.ok("embeddings")
    bare.ok("embeddings", "download", "--from", MODEL)
    assert len(bare.json("search", "car")) == 1


def test_a_download_that_fails_or_has_the_wrong_hash_leaves_nothing(bare, tmp_path):
    assert "could not be downloaded" in bare.fails("embeddings", "download")
    assert "cannot be read" in bare.fails("embeddings", "download", "--from", tmp_path / "index")
    assert "wrong hash" in bare.fails("embeddings", "download", "--from", publish(tmp_path, tampered=True))
    assert not (tmp_path / "model").exists()


def test_texts_are_cut_into_the_tokens_that_the_model_was_trained_on():
    tokenizers = pytest.importorskip("tokenizers")
    from gitmem.search.embedding import model

    theirs = tokenizers.Tokenizer.from_file(str(MODEL / FILES[1].path))
    theirs = theirs.compile() if hasattr(theirs, "compile") else theirs
    for text in [
        "",
        " Why   did\n\tparse_args() fail in v2.10?  ",
        "Сборка 仓库 🙂 naïve",
        "a\r\n        b;\r\n",
    ]:
        assert model().tokens(text) == list(theirs.encode(text, add_special_tokens=False).ids)
