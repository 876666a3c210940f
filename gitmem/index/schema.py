"""The tables of an index. The prompt hook imports this, to tell whether it can read a file."""

import zlib

from gitmem import terms
from gitmem.index import topics
from gitmem.index.bm25 import CHECKOUT_WORDS, MEMORY_WORDS, STATEMENT_WORDS

# An index with another schema is rebuilt, so a version in its text rebuilds it too. Raise this one when the same
# files would give other items.
VERSION = 3

# The date is read with each query, since a memory expires with no commit. It is then hidden, and its turn is outdated.
_STATUS_TODAY = """iif(until > '' AND until < date('now', 'localtime'),
    iif(marks.chat = '', 'forgotten', 'superseded'), marks.status)"""

SCHEMA = f"""
-- The commit of each memory branch that the index shows, and when it was read.
CREATE TABLE heads (branch TEXT PRIMARY KEY, head TEXT, followed TEXT);
CREATE TABLE files (branch TEXT, path TEXT, blob TEXT, PRIMARY KEY (branch, path));
-- The earlier texts of edited memories.
CREATE TABLE wordings (branch TEXT, id TEXT, text TEXT, PRIMARY KEY (branch, id, text));
-- The forgotten statements that are left out of a chat's items: the fields of `forgotten.Struck`.
CREATE TABLE struck (chat TEXT, turn TEXT, text TEXT, memory TEXT, kind TEXT, quote TEXT);
CREATE INDEX struck_by_chat ON struck (chat);
-- The replies and summaries that lost a sentence to it, as they were. No search reads them.
CREATE TABLE unstruck (path TEXT, chat TEXT, turn TEXT, text TEXT);

-- The fields of `Item`, after the file that it came from, which is empty for a doc or a commit.
CREATE TABLE items (number INTEGER PRIMARY KEY AUTOINCREMENT, branch TEXT, path TEXT, id TEXT, kind TEXT,
    text TEXT, chat TEXT, turn TEXT, position INT, said TEXT, paths TEXT, by TEXT, confidence REAL, evidence TEXT);
CREATE INDEX items_by_path ON items (path);
CREATE INDEX items_by_id ON items (id);
CREATE INDEX items_by_chat ON items (chat, position);
CREATE INDEX items_by_file ON items (paths) WHERE paths > '';

-- Whatever is not simply active: a memory (no chat, and its id as the name) or a turn (its chat and its key).
-- `doubt` says why it is disputed. `until` is the last day on which it holds.
CREATE TABLE marks (chat TEXT, name TEXT, status TEXT, successor TEXT, doubt TEXT, until TEXT,
    PRIMARY KEY (chat, name)) WITHOUT ROWID;
CREATE VIEW statuses AS SELECT chat, name, {_STATUS_TODAY} AS status, successor FROM marks;
-- Read items through these views. `findable` adds the status and hides what was undone.
CREATE VIEW findable AS SELECT items.*, coalesce({_STATUS_TODAY}, 'active') AS status,
    coalesce(successor, '') AS successor, coalesce(doubt, '') AS doubt
    FROM items LEFT JOIN marks
    ON marks.chat = iif(position < 0, '', items.chat) AND name = iif(position < 0, id, turn)
    WHERE {_STATUS_TODAY} IS NOT 'forgotten';
-- `offered` is the part of it that comes from memory: no docs and no commits.
CREATE VIEW offered AS SELECT * FROM findable WHERE kind NOT IN ('doc', 'commit');

-- Each item's terms. FTS5 needs them again to delete the item, and the prompt hook has no time to make them.
CREATE TABLE item_terms (number INTEGER PRIMARY KEY, terms TEXT);
-- The terms are already stems, so FTS5 only splits at spaces. A table named `_at` lists each occurrence.
CREATE VIRTUAL TABLE {MEMORY_WORDS} USING fts5 (terms, content = '', tokenize = ascii);
CREATE VIRTUAL TABLE {MEMORY_WORDS}_at USING fts5vocab ({MEMORY_WORDS}, instance);
CREATE VIRTUAL TABLE {CHECKOUT_WORDS} USING fts5 (terms, content = '', tokenize = ascii);
CREATE VIRTUAL TABLE {CHECKOUT_WORDS}_at USING fts5vocab ({CHECKOUT_WORDS}, instance);
CREATE VIRTUAL TABLE {STATEMENT_WORDS} USING fts5 (terms, content = '', tokenize = ascii);
CREATE VIRTUAL TABLE {STATEMENT_WORDS}_at USING fts5vocab ({STATEMENT_WORDS}, instance);
-- For each of the three: how many items and characters it has, its first item, and how many were ever removed.
CREATE TABLE totals (name TEXT, items INT DEFAULT 0, length INT DEFAULT 0, first INT, removed INT DEFAULT 0);
INSERT INTO totals (name) VALUES ('{MEMORY_WORDS}'), ('{CHECKOUT_WORDS}'), ('{STATEMENT_WORDS}');

-- Filled by gitmem.search.vectors, if there is an embedding model.
CREATE TABLE vectors (number INTEGER PRIMARY KEY, vector BLOB);
CREATE TABLE vocabulary (number INTEGER PRIMARY KEY, word TEXT UNIQUE, vector BLOB);
-- Filled by gitmem.search.memory_vectors: what the prompt hook needs of the model, and each memory's vector.
CREATE TABLE model (weights TEXT);
CREATE TABLE model_tokens (piece TEXT PRIMARY KEY, id INT) WITHOUT ROWID;
CREATE TABLE memory_vectors (number INTEGER PRIMARY KEY, vector BLOB);

-- Filled by gitmem.index.team: which items each checkout's team branch has. A fix's `errors` have a line each.
CREATE TABLE team_heads (team TEXT PRIMARY KEY, head TEXT);
CREATE TABLE team_items (team TEXT, checksum TEXT, number INT, until TEXT, errors TEXT,
    PRIMARY KEY (team, number)) WITHOUT ROWID;

-- Filled by gitmem.index.checkout. A source is one version of a doc, or a commit. `held` says which sources
-- each workspace has, `parts` which items each source gave, and `watched` which files to check for changes.
CREATE TABLE checkouts (folder TEXT PRIMARY KEY, top TEXT, head TEXT);
CREATE TABLE held (folder TEXT, source TEXT, path TEXT, PRIMARY KEY (folder, source)) WITHOUT ROWID;
CREATE TABLE parts (source TEXT, number INT, PRIMARY KEY (number, source)) WITHOUT ROWID;
CREATE TABLE watched (folder TEXT, role TEXT, path TEXT, stamp TEXT, PRIMARY KEY (folder, role, path)) WITHOUT ROWID;
"""


def versioned_schema() -> str:
    """Return the schema without its comments, which may change freely, and with the versions of its content."""
    statements = [line for line in SCHEMA.split("\n") if line and not line.startswith("--")]
    versions = f"-- items {VERSION}, terms {terms.VERSION}, topics {zlib.crc32(topics.TABLE.encode())}"
    return "\n".join([*statements, versions])
