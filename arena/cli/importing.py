"""`arena import`: a command for each importer, made from its fields when it is asked for."""

import shlex
from inspect import Parameter, Signature, getdoc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin

import typer
from typer.core import TyperGroup

from arena.errors import ArenaError
from arena.terminal import printable

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from arena.policies.importer import Flag

_OUT = typer.Option(metavar="FILE.onnx", help="The policy file, or a folder for one or several.")
_SCENARIO = typer.Option(help="The game to play. Needed where the files do not name one.")


class _Importers(TyperGroup):
    """Looks at the registry only under `arena import`, so that `arena --help` loads none."""

    def list_commands(self, ctx: Any) -> list[str]:
        from arena.policies.importer import IMPORTERS

        return sorted(IMPORTERS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return _command(cmd_name)


app = typer.Typer()
app.add_typer(
    typer.Typer(cls=_Importers, no_args_is_help=True),
    name="import",
    help="Turn a checkpoint from elsewhere into a policy file.",
)


def _command(name: str) -> Any:
    from arena.policies.importer import IMPORTERS, Importer, import_checkpoint
    from arena.scenario import name_or_save

    try:
        importer = IMPORTERS.require(name)
    except ArenaError as error:
        if name not in IMPORTERS:
            raise
        return _unavailable(name, error)

    def run(path: Path, out: Path, scenario: str | None, **flags: Any) -> None:
        options = {
            key: _value(key, given, importer.model_fields[key])
            for key, given in flags.items()
            if given is not None
        }
        imported = import_checkpoint(name, path, out, scenario, **options)
        scenario = scenario or name_or_save(imported.scenario, imported.files[0].parent)
        command = shlex.join(["arena", "tournament", scenario, str(out), "random"])
        written = (f"Wrote {file}" for file in imported.files)
        for line in (*imported.notes, *written, f"Next: {command}"):
            typer.echo(printable(line))

    keyword = Parameter.KEYWORD_ONLY
    keys = sorted(importer.model_fields, key=lambda key: key in Importer.model_fields)
    path = Annotated[Path, typer.Argument(help=importer.path_help)]
    run.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter("path", keyword, annotation=path),
            Parameter("out", keyword, annotation=Annotated[Path, _OUT]),
            Parameter(
                "scenario", keyword, default=None, annotation=Annotated[str | None, _SCENARIO]
            ),
            *(_flag(key, importer.model_fields[key]) for key in keys),
        ]
    )
    run.__annotations__ = {}
    return _as_command(name, run, getdoc(importer))


def _unavailable(name: str, error: ArenaError) -> Any:
    """A broken package must not take the list of importers with it."""

    def fail() -> None:
        raise error

    settings = {"ignore_unknown_options": True, "allow_extra_args": True}
    return _as_command(
        name, fail, "Cannot be loaded. Run it to see why.", context_settings=settings
    )


def _as_command(name: str, function: Any, help: str | None, **settings: Any) -> Any:
    single = typer.Typer(add_completion=False)
    single.command(name, help=help, **settings)(function)
    return typer.main.get_command(single)


def _spelling(key: str, field: "FieldInfo") -> "Flag":
    from arena.policies.importer import Flag

    flag = next((each for each in field.metadata if isinstance(each, Flag)), Flag())
    name = key.replace("_", "-")
    has_opposite = field.default is not False and bool in (
        field.annotation,
        *get_args(field.annotation),
    )
    return flag._replace(name=flag.name or f"--{name}" + f"/--no-{name}" * has_opposite)


def _flag(key: str, field: "FieldInfo") -> Parameter:
    flag = _spelling(key, field)
    kind: Any = list[str] | None if _is_mapping(field) else field.annotation
    default = None if _is_mapping(field) else field.default
    option = typer.Option(
        flag.name,
        help=" ".join((field.description or "").split()),
        metavar=flag.metavar,
        rich_help_panel=flag.panel,
        show_default=bool(default),
    )
    return Parameter(
        key,
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if field.is_required() else default,
        annotation=Annotated[kind, option],
    )


def _is_mapping(field: "FieldInfo") -> bool:
    return dict in map(get_origin, (field.annotation, *get_args(field.annotation)))


def _value(key: str, given: Any, field: "FieldInfo") -> Any:
    """A mapping is typed as NAME=VALUE. A list's items may be repeated, or joined by commas."""
    if _is_mapping(field):
        for text in given:
            if text.count("=") != 1:
                flag = _spelling(key, field)
                raise ArenaError(f"{flag.name} {text}: write it as {flag.metavar or 'NAME=VALUE'}.")
        return dict(text.split("=") for text in given)
    if isinstance(given, list):
        return [part for each in given for part in str(each).split(",")]
    return given
