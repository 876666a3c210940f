"""Finds the turns that the user rewound in a Claude Code transcript.

The file only grows, and each row names its parent. A prompt that follows an earlier row than the last turn's shows
that the user went back. A missing row shows nothing, and neither does a compaction.
"""

from typing import Any

from gitmem.editors.json_values import object_in, text_in

Row = dict[str, Any]
_START = -1


class Rewinds:
    """Works out which turns were rewound, from every row in order. Turns are numbered from 0."""

    def __init__(self) -> None:
        # If only the file's end is being read, a rewind may have gone back before it.
        self.lacks_parent = False
        self._standing: list[int] = []  # the turns that have not been rewound
        self._rewound: set[int] = set()
        self._count = 0
        self._turn_of: dict[str, int] = {}  # by a row's uuid
        self._first_since_compaction = 0
        self._position = 0  # Claude Code's own number for the last turn, in versions that give one
        self._has_links = False  # some row has named a parent that is known
        self._is_shared = False  # the chat is open in two windows

    @property
    def rewound(self) -> set[int]:
        return set() if self._is_shared else self._rewound

    def add(self, row: Row) -> None:
        """Notes a row that begins no turn."""
        if row.get("subtype") == "compact_boundary" or row.get("isCompactSummary"):
            self._first_since_compaction = self._count
        parent = self._turn_of.get(text_in(row, "parentUuid"))
        self._has_links |= parent is not None
        self._check_parent(row)
        # After a rewind, a hook's output or a local command may come between the old row and the new prompt.
        is_work = row.get("type") == "assistant" or "toolUseResult" in row
        self._note(row, self._last if parent is None or is_work else parent)

    def begin_turn(self, row: Row, is_queued: bool = False) -> None:
        """Notes a prompt. A queued one joins the running turn, so it cannot follow a rewind."""
        self._check_parent(row)
        kept = self._last if is_queued else self._turn_before(row)
        # Work goes on in what seemed abandoned: the chat is open in two windows, and nothing was taken back.
        self._is_shared |= kept in self._rewound
        while self._last > kept >= self._first_since_compaction - 1:
            self._rewound.add(self._standing.pop())
        self._standing.append(self._count)
        self._note(row, self._count)
        self._count += 1

    @property
    def _last(self) -> int:
        return self._standing[-1] if self._standing else _START

    def _check_parent(self, row: Row) -> None:
        """Notes a row whose parent is unknown. The first turns are excused: reading may have begun in one."""
        if self._count > 2 and "parentUuid" in row and row.get("subtype") != "compact_boundary":
            self.lacks_parent |= text_in(row, "parentUuid") not in self._turn_of

    def _note(self, row: Row, turn: int) -> None:
        if name := text_in(row, "uuid"):
            self._turn_of[name] = turn

    def _turn_before(self, row: Row) -> int:
        """Returns the last turn that a new prompt keeps."""
        parent, position = text_in(row, "parentUuid"), object_in(row.get("turnPosition")).get("turnIndex")
        previous, self._position = self._position, position if isinstance(position, int) else 0
        if previous and self._position == 1:  # a rewound first prompt stays the parent of the next one
            return _START
        if not parent:
            is_root = row.get("parentUuid", "") is None and self._has_links and not self._position
            return _START if is_root else self._last
        turn = self._turn_of.setdefault(parent, self._last)
        counts_on = 0 < previous < self._position
        return self._last if counts_on and turn not in self._rewound else turn
