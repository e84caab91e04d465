"""Sentences are written in English where they are used, and looked up in a catalogue for any other language."""

import json
from collections.abc import Iterable
from pathlib import Path

CATALOGUE: dict[str, str] = {}


def choose(code: str) -> None:
    CATALOGUE.clear()
    if code != "en":
        CATALOGUE.update(json.loads((Path(__file__).parent / f"{code}.json").read_text(encoding="utf-8")))


def say(template: str, **values: object) -> str:
    """Users' names belong in `values`, where nothing interprets them."""
    return CATALOGUE.get(template, template).format(**values)


def listed(items: Iterable[str], most: int = 4, in_all: int = 0) -> str:
    """`in_all` counts them, if only the first are given."""
    names = list(items)
    if len(names) > most:
        names[most - 1:] = [say("{count} more", count=max(in_all, len(names)) - most + 1)]
    if len(names) < 2:
        return "".join(names)
    return say("{first} and {last}", first=say(", ").join(names[:-1]), last=names[-1])


def paragraph(sentences: Iterable[str]) -> str:
    return "".join(say("{sentence}. ", sentence=sentence) for sentence in sentences if sentence).strip()
