import subprocess
import sys
from pathlib import Path

import typer
from typer.testing import CliRunner

from nextbasket.cli.file_options import FileOptions
from nextbasket.cli.option_groups import with_option_groups

app = typer.Typer()
TEXT = "who,sku,date\na,tea,01/02/2024\n,mug,01/02/2024\n"


@app.command()
@with_option_groups
def first_time(paths: list[Path], files: FileOptions, prefix: str = ""):
    typer.echo(f"{prefix}{files.read(paths).lines['timestamp'][0]}")


def test_a_command_gains_the_options_and_their_variables(save, tmp_path):
    skipped = tmp_path / "skipped.csv"
    arguments = [str(save(TEXT)), "--prefix", "at ", "--date-order", "dmy", "--skipped", str(skipped)]
    result = CliRunner().invoke(app, arguments, env={"NEXTBASKET_USER_COLUMN": "who"})
    assert result.stdout == "at 2024-02-01 00:00:00+00:00\n"
    assert "customer = who" in result.stderr
    assert "no customer" in skipped.read_text()


def test_skipped_rows_never_overwrite_an_order_file(save):
    path = save(TEXT)
    result = CliRunner().invoke(app, [str(path), "--skipped", str(path)])
    assert "would overwrite" in str(result.exception)
    assert path.read_text() == TEXT


def test_declaring_the_options_does_not_load_polars():
    code = "import sys, nextbasket.cli.file_options; print('polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
