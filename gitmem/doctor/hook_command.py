"""Takes a registered hook's command line apart."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

_WORD = re.compile(r"""(?:'[^']*'|"'"|[^\s'"])+""")


@dataclass(frozen=True)
class HookCommand:
    """A command line that `gitmem.editors.launch.is_ours` accepts. Its words are counted from the end."""

    text: str

    @property
    def python(self) -> str:
        return self._word(-9)

    @property
    def folder(self) -> Path:
        return Path(self._word(-4))

    @property
    def store(self) -> Path:
        return Path(self._word(-3))

    def with_store(self, store: Path) -> str:
        """The same command, writing to another store."""
        start, end = list(_WORD.finditer(self.text))[-3].span()
        quoted = "'" + str(store).replace("'", "''") + "'" if self._is_powershell else shlex.quote(str(store))
        return self.text[:start] + quoted + self.text[end:]

    @property
    def _is_powershell(self) -> bool:
        return self.text.startswith("& ")

    def _word(self, position: int) -> str:
        word: str = _WORD.findall(self.text)[position]
        return word[1:-1].replace("''", "'") if self._is_powershell else shlex.split(word)[0]
