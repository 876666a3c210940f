"""A query's filters, as SQL conditions on the index's items."""

from gitmem.index.query import Query
from gitmem.store import layout


def about_file(file: str) -> tuple[str, str] | None:
    """Return the condition for a file or folder, and its value. `app.py` does not match `webapp.py`."""
    parts = [part for part in file.replace("\\", "/").split("/") if part not in ("", ".")]
    clause = "paths > '' AND instr('/' || replace(paths, char(10), '/' || char(10) || '/') || '/', ?)"
    return (clause, f"/{'/'.join(parts)}/") if parts else None


# The docs and commits that the workspace at ?1 lacks. If that folder is not indexed, there are none.
IN_OTHER_CHECKOUTS = """number IN (SELECT number FROM parts WHERE EXISTS (SELECT 1 FROM checkouts WHERE folder = ?1)
    EXCEPT SELECT number FROM parts JOIN held USING (source) WHERE folder = ?1)"""


def as_sql(query: Query, with_global: bool) -> tuple[str, list[str]]:
    """Return one condition for all of a query's filters, and its values."""
    given = [
        (f"NOT {IN_OTHER_CHECKOUTS}", query.folder),  # first, since it numbers its value
        ("instr(?, ',' || kind || ',')", f",{','.join(query.kinds)}," if query.kinds else ""),
        ("said >= ?", query.since),
        ("said <= ?", query.until),
        ("chat = ?", query.chat),
        ("branch != ?", "" if with_global else layout.GLOBAL),
        about_file(query.file) or ("", ""),
    ]
    clauses = [clause for clause, value in given if value]
    return " AND ".join(clauses) or "1", [value for _, value in given if value]
