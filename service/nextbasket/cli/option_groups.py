"""Options that several commands share, each group declared once as a dataclass."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any, TypeVar

import typer

_Result = TypeVar("_Result")


def option(name: str, text: str, *flags: str, **more: Any) -> Any:
    """`--name`, unless other flags are given, and its `NEXTBASKET_*` variable."""
    variable = f"NEXTBASKET_{name.upper().replace('-', '_')}"
    return typer.Option(*flags or [f"--{name}"], envvar=variable, help=text, **more)


def with_option_groups(command: Callable[..., _Result]) -> Callable[..., _Result]:
    """Show typer the fields of each parameter that is a dataclass, in place of that parameter."""
    own = inspect.signature(command, eval_str=True).parameters
    grouped = [name for name in own if is_dataclass(own[name].annotation)]
    groups = {name: inspect.signature(own[name].annotation) for name in grouped}

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> _Result:
        for name, group in groups.items():
            arguments[name] = own[name].annotation(**{field: arguments.pop(field) for field in group.parameters})
        return command(**arguments)

    shown = [each for name, each in own.items() if name not in groups]
    shown += [each for group in groups.values() for each in group.parameters.values()]
    wrapper.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in shown])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in shown}
    return wrapper
