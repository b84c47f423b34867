"""A command's parameters, declared in the annotations of its function and parsed by Click.

Typer and Cyclopts do this job too, but importing either takes six to ten times as long as
importing Click, and as long as importing NumPy.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, get_args, get_type_hints

import click

from lifeplane.cli.output import safe_text
from lifeplane.errors import InputError


class Option:
    """Marks `name: Annotated[type, Option("--flag", ...)] = default`. A bool is a switch.

    Text is converted by `parser`, which may raise an InputError, or else by the type.
    """

    def __init__(
        self,
        *flags: str,
        help: str,
        metavar: str | None = None,
        parser: Callable[[str], object] | None = None,
    ) -> None:
        self.flags, self.help, self.metavar, self.parser = flags, help, metavar, parser


class Argument:
    """Marks a positional parameter, which is text. It is optional if it has a default."""

    def __init__(self, *, metavar: str, help: str) -> None:
        self.metavar, self.help = metavar, help


class _Command(click.Command):
    arguments: list[tuple[str, str]]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.arguments:
            with formatter.section("Arguments"):
                formatter.write_dl(self.arguments)
        super().format_options(ctx, formatter)


def command_from(name: str, function: Callable[..., None]) -> click.Command:
    about = inspect.getdoc(function) or ""
    command = _Command(name, callback=function, help=about, short_help=about.partition("\n")[0])
    command.arguments = []
    hints = get_type_hints(function, include_extras=True)
    for parameter in inspect.signature(function).parameters.values():
        kind, marker = get_args(hints[parameter.name])
        required = parameter.default is parameter.empty
        settings: dict[str, Any] = {"metavar": marker.metavar, "required": required}
        if not required:
            settings["default"] = parameter.default

        if isinstance(marker, Argument):
            command.params.append(click.Argument([parameter.name], **settings))
            command.arguments.append((marker.metavar.strip("[]"), marker.help))
            continue
        if kind is bool:
            settings["is_flag"] = True
        else:
            plain_type = (get_args(kind) or [kind])[0]
            settings["type"] = _checked(marker.parser) if marker.parser else plain_type
            settings["show_default"] = True
        flags = [parameter.name, *marker.flags]
        command.params.append(click.Option(flags, help=marker.help, **settings))
    return command


def _checked(parser: Callable[[str], object]) -> Callable[[object], object]:
    def parse(value: object) -> object:
        try:
            return parser(str(value))
        except InputError as error:
            raise click.BadParameter(safe_text(str(error))) from None

    return parse
