"""Progress on stderr: a bar on a terminal, and a line for each finished step everywhere."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False, markup=False, soft_wrap=True)

    def say(self, text: str) -> None:
        self._console.print(text)

    def over(self, steps: Iterable[T], text: str, total: int | None = None) -> Iterable[T]:
        console = self._console
        return track(steps, text, total, console=console, transient=True) if console.is_terminal else steps


SILENT = Progress(quiet=True)
