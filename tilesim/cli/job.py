"""`tilesim job`: a sweep that was started with `--detach`."""

from typing import Annotated

import typer

import tilesim
from tilesim.cli.options import Out

app = typer.Typer(help="Follow a detached sweep, and fetch its results.", no_args_is_help=True)

_Id = Annotated[str, typer.Argument(metavar="JOB", help="The id that `sweep --detach` printed.")]
_Address = Annotated[
    str | None, typer.Option(metavar="URL", help="Ray's dashboard. Default: port 8265 of this machine.")
]


def _job(job_id: str, address: str | None) -> "tilesim.Job":
    return tilesim.Job(job_id) if address is None else tilesim.Job(job_id, address)


@app.command()
def status(job_id: _Id, address: _Address = None) -> None:
    """Print the job's state and the last line of its log. Exit status 1 if it failed or was stopped."""
    job = _job(job_id, address)
    state = job.status()
    print(state, *job.logs().splitlines()[-1:], sep="\n")
    raise typer.Exit(1 if state in ("failed", "stopped") else 0)


@app.command()
def logs(job_id: _Id, address: _Address = None) -> None:
    """Print the job's log."""
    print(_job(job_id, address).logs(), end="")


@app.command()
def stop(job_id: _Id, address: _Address = None) -> None:
    """Stop the job. Its finished runs are kept."""
    _job(job_id, address).stop()


@app.command()
def fetch(job_id: _Id, address: _Address = None, out: Out = "results") -> None:
    """Add the runs that the job has stored so far to a folder here."""
    from tilesim.cli import summaries

    summaries.print_folder(_job(job_id, address).fetch(out))
