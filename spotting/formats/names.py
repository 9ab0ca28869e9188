"""Which photo or video a label, result or lexicon file is about."""

import re
from collections import defaultdict
from collections.abc import Iterable

from spotting.errors import InputError

_ROLE = re.compile(r"^(res|gt|poly_gt|(new_|pair_)?voc)_|_gt(_voc)?$", re.IGNORECASE)
_SUFFIXES = re.compile(r"(\.[a-z][a-z0-9]{1,3}){1,2}$", re.IGNORECASE)
_COMPETITION_VIDEO = re.compile(r"(video_\d+)_\d+_\d+")


def _base(name: str) -> str:
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1]


def subject(name: str) -> str:
    """img_5, from res_img_5.txt, photos/img_5.jpg or img_5.jpg.txt."""
    return _ROLE.sub("", _SUFFIXES.sub("", _base(name)))


def _aliases(name: str) -> set[str]:
    """What the benchmarks also call it: img5 and 5 for img_5, and video_5 for Video_5_3_2."""
    name = subject(name).casefold()
    aliases = {name}
    if photo := re.fullmatch(r"(?:img_?|coco_[a-z]+\d+_)?0*(\d+)", name):
        aliases.add(photo[1])
    if video := _COMPETITION_VIDEO.fullmatch(name):
        aliases.add(video[1])
    return aliases


class Names:
    """Looks up the names that the truth uses."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = dict.fromkeys(known)
        self._by_alias: dict[str, set[str]] = defaultdict(set)
        for name in self._known:
            for alias in _aliases(name):
                self._by_alias[alias].add(name)

    def find(self, name: str) -> str | None:
        base = _base(name)
        for exact in (name, base, base.rpartition(".")[0], subject(name)):
            if exact in self._known:
                return exact
        # Two long names of videos must agree in full, whatever their first numbers.
        wanted = [subject(name).casefold(), *(a for a in _aliases(name) if a.isdigit())]
        matches = next((self._by_alias[a] for a in wanted if a in self._by_alias), set())
        return next(iter(matches)) if len(matches) == 1 else None

    def assign[T](self, results: Iterable[tuple[str, T]], source: object) -> dict[str, T]:
        """Results under the truth's names. One that has no truth is an error."""
        assigned: dict[str, T] = {}
        for name, result in results:
            known = self.find(name)
            if known is None:
                raise InputError(
                    f"{source} has results for {name}, which the truth has no labels for. "
                    f"The truth's names are like {next(iter(self._known), '')}."
                )
            if known in assigned:
                raise InputError(f"{source} has two sets of results for {known}.")
            assigned[known] = result
        return assigned
