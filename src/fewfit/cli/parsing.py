"""A Click command from a function whose parameters are annotated with their options.

Typer does the same, but loads Pydantic to do it, which is an eighth of a short command's time.
"""

import inspect
import signal
from collections.abc import Callable
from dataclasses import is_dataclass
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

import click
from click.core import ParameterSource


class Argument(NamedTuple):
    metavar: str
    help: str


class Option(NamedTuple):
    names: tuple[str, ...]
    metavar: str | None
    help: str
    least: int | None


def option(*names: str, metavar: str | None = None, help: str, least: int | None = None) -> Option:
    """Without `names`, the option is called as its parameter is. `least` bounds a whole number."""
    return Option(names, metavar, help, least)


def as_command(function: Callable[..., None]) -> click.Command:
    """A parameter of list type may be repeated, and one that is a dataclass gives an option for each field."""
    own = inspect.signature(function).parameters
    bundles = {name: each.annotation for name, each in own.items() if _is_bundle(each)}
    fields = {name: inspect.signature(bundle).parameters for name, bundle in bundles.items()}
    offered = [each for group in (own, *fields.values()) for each in group.values() if not _is_bundle(each)]

    def run(**values: Any) -> None:
        # What was not typed is left to the function's own defaults.
        source = click.get_current_context().get_parameter_source
        typed = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in values.items()
            if source(name) is not ParameterSource.DEFAULT
        }
        for name, bundle in bundles.items():
            typed[name] = bundle(**{field: typed.pop(field) for field in fields[name] if field in typed})
        try:
            function(**typed)
        except KeyboardInterrupt:  # Click would give it the status of bad input.
            raise SystemExit(128 + signal.SIGINT) from None

    summary, _, rest = inspect.cleandoc(function.__doc__ or "").partition("\n\n")
    marks = (get_args(each.annotation)[1] for each in offered)
    arguments = " ".join(f"{mark.metavar} is {mark.help}" for mark in marks if isinstance(mark, Argument))
    text = "\n\n".join(filter(None, [summary, arguments, rest]))
    return click.Command(function.__name__, callback=run, params=[*map(_parameter, offered)], help=text)


def _is_bundle(parameter: inspect.Parameter) -> bool:
    return isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)


def _parameter(parameter: inspect.Parameter) -> click.Parameter:
    kind, mark = get_args(parameter.annotation)
    if isinstance(mark, Argument):
        return click.Argument([parameter.name], type=kind, metavar=mark.metavar)
    kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
    settings = {"metavar": mark.metavar, "help": mark.help, "required": parameter.default is parameter.empty}
    if kind is bool:
        settings["is_flag"] = True
    elif get_origin(kind) is list:
        settings |= {"type": get_args(kind)[0], "multiple": True}
    else:
        settings["type"] = kind if mark.least is None else click.IntRange(mark.least)
        if parameter.default not in (None, parameter.empty):
            settings |= {"default": parameter.default, "show_default": True}
    return click.Option([*(mark.names or [f"--{parameter.name}"]), parameter.name], **settings)
