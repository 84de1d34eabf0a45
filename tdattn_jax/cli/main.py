"""The commands, and how their errors reach the user."""

import sys

import typer

from tdattn_jax.cli import (
    ablate,
    analyze,
    check,
    evaluate,
    export,
    import_,
    predict,
    prepare,
    review,
    synth,
    train,
)
from tdattn_jax.cli.quiet import quiet_libraries
from tdattn_jax.system.errors import Stopped, UserError
from tdattn_jax.system.logs import log_to_console

app = typer.Typer(
    help="Predicts where human attention goes, given what the person is trying to do.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("synth")(synth.synth)
app.command("import")(import_.import_)
app.command("review")(review.review)
app.command("check")(check.check)
app.command("prepare")(prepare.prepare)
app.command("train")(train.train)
app.command("eval")(evaluate.evaluate)
app.command("predict")(predict.predict)
app.command("analyze")(analyze.analyze)
app.command("ablate")(ablate.ablate)
app.command("export")(export.export)


def run() -> None:
    log_to_console()
    quiet_libraries()
    try:
        app(prog_name="tdattn")
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except Stopped as stop:
        print(stop, file=sys.stderr)
        sys.exit(Stopped.STATUS)
    except OSError as error:
        print(
            f"error: {error}. Check the path, its permissions and the free space.", file=sys.stderr
        )
        sys.exit(2)
