"""How far this machine has got with purges, so that an interrupted one is finished by the next run."""

from dataclasses import asdict, dataclass, field

from gitmem.files import read_state, write_state
from gitmem.home import Home


@dataclass
class Progress:
    begun: list[str] = field(default_factory=list)  # records that some branch here may still lack
    unswept: bool = False  # erased text may lie in unreachable objects, caches and logs
    settled: dict[str, list[str]] = field(
        default_factory=dict
    )  # by remote: the records that it has been through
    tombstones: dict[str, str] = field(default_factory=dict)  # branch: its remote, where not the main one
    refused: dict[str, list[str]] = field(default_factory=dict)  # by remote: refs that still hold erased text

    @classmethod
    def load(cls, home: Home) -> "Progress":
        return cls(**read_state(home.state / "purges.json"))

    def save(self, home: Home) -> None:
        write_state(home.state / "purges.json", asdict(self))

    @property
    def unfinished(self) -> bool:
        return bool(self.begun) or self.unswept


def refusal(remote: str, refs: list[str]) -> str:
    """What to tell the user of refs that a purge could not rewrite."""
    return (
        f"What was purged is still on {remote}, in {', '.join(refs)}. Delete those, allow a force-push to them, "
        "or ask the host to remove them. Then run `gitmem doctor --fix`."
    )
