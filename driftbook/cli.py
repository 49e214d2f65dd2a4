"""The `driftbook` command."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence

from driftbook import __version__
from driftbook.errors import GATES, InputError, on_command_line
lazy from driftbook import commands
lazy from driftbook.console import complain

DRIFTED, FAILED, INTERRUPTED = 1, 2, 130
GATE_HELP = "exit with status 1 at this level, and always if the data is broken"
SCORE_HELP = "a model's prediction of the outcome; repeat it for the probability of each class"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="driftbook",
        description="Check data for drift, and rerun the book's chapters on it.",
        epilog="Try: driftbook compare --demo",
    )
    top.add_argument("--version", action="store_true", help="print the version")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary.capitalize() + ".")

    compare = command("compare", "compare two files, or two periods of one")
    compare.epilog = "Exit status: 0 done, 1 the --fail-on level was reached, 2 an error."
    add = compare.add_argument
    add(
        "reference",
        nargs="?",
        metavar="REFERENCE",
        help="the older file, a folder of parts, or - for standard input",
    )
    add(
        "current", nargs="?", metavar="CURRENT", help="the newer file; leave out to split the first"
    )
    add("--demo", action="store_true", help="use two years of simulated students instead of files")
    add = compare.add_argument_group("one file").add_argument
    add("--split", metavar="COLUMN", help="the date or period (default: the only one)")
    add(
        "--at",
        metavar="VALUE",
        help="the first current date or period (default: chosen and stated)",
    )
    add = compare.add_argument_group("what the columns are").add_argument
    add("--target", metavar="COLUMN", help="the outcome; the current file may lack it")
    add("--score", action="append", metavar="COLUMN", help=SCORE_HELP)
    add("--by", metavar="COLUMN", help="also look within each segment, such as a region")
    add("--time", metavar="COLUMN", help="when each row was made (default: an obvious date)")
    add("--group", metavar="COLUMN", help="whom each row is about (default: an obvious customer)")
    add("--independent", action="store_true", help="assume no --time or --group")
    _reading(compare, add)
    add = compare.add_argument_group("the answer").add_argument
    add("--alpha", type=float, default=0.05, help="the chance of a false alarm (default: 0.05)")
    add("--json", action="store_true", help="print JSON instead of text")
    add("--html", metavar="FILE", help="also write a self-contained report")
    add("--fail-on", choices=GATES, help=GATE_HELP)

    _track(command("track", "judge every period of a table by the periods before it"))

    add = command("run", "rerun a chapter to a standalone page, and keep the notebook").add_argument
    add("chapter", metavar="CHAPTER", help="a name from driftbook chapters")
    add(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter; repeatable",
    )
    add(
        "-f",
        "--parameters-file",
        metavar="YAML",
        help="read parameters from a file; -p overrides it",
    )
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="the page (default: CHAPTER.html); the notebook goes beside it",
    )

    add = command("chapters", "list the chapters and their parameters").add_argument
    add("chapter", nargs="?", metavar="CHAPTER", help="list only this one")

    add = command(
        "data", "list, fetch or verify the public data sets, or write the example files"
    ).add_argument
    add(
        "action",
        nargs="?",
        default="list",
        choices=["list", "fetch", "verify", "examples"],
        help="default: list",
    )
    add("names", nargs="*", metavar="NAME", help="default: all; for examples, a folder")

    add = command(
        "incident", "deal a year of flights with hidden faults, or mark a diagnosis"
    ).add_argument
    add("action", choices=["deal", "mark"], help="write the year, or mark a diagnosis of it")
    add("seed", type=int, metavar="SEED", help="a whole number; each gives another year")
    add(
        "file", nargs="?", metavar="FILE", help="the year (default: incident.csv), or the diagnosis"
    )
    return top


def _track(track: argparse.ArgumentParser) -> None:
    track.epilog = "Exit status: 0 done, 1 the --fail-on level was reached, 2 an error."
    add = track.add_argument
    add(
        "data", nargs="*", metavar="DATA", help="files or folders of parts, or - for standard input"
    )
    add("--demo", action="store_true", help="use a year of flights instead of files")
    add("--every", metavar="PERIOD", help="hour, day, week, month, quarter, year or a number")
    add("--scheduler", metavar="ADDRESS", help="read the parts on this Dask cluster")
    add = track.add_argument_group("the history").add_argument
    add("--history", metavar="FILE", help="keep summaries and settings here from run to run")
    add("--append", action="store_true", help="where rows overlap stored ones, add the new ones")
    add("--replace", action="store_true", help="where rows overlap stored ones, take their place")
    add("--outcomes", action="store_true", help="the data only brings outcomes for stored rows")
    add("--forget", metavar="PERIOD", help="remove a period, such as 2024-03-04, from the history")
    add = track.add_argument_group("what the columns are").add_argument
    add("--time", metavar="COLUMN", help="when each row was made (default: an obvious date)")
    add("--target", metavar="COLUMN", help="the outcome, which may arrive late")
    add("--score", action="append", metavar="COLUMN", help=SCORE_HELP)
    summary = "let its findings pass, and become normal; repeatable"
    add("--accept", action="append", default=[], metavar="COLUMN", help=summary)
    _reading(track, add)
    add = track.add_argument_group("the answer").add_argument
    add("--training", metavar="PERIOD", help="measure slow drift from this, such as 2024Q1")
    add("--alpha", type=float, help="the chance of a false alarm in a period (default: 0.05)")
    add("--json", action="store_true", help="print JSON instead of text")
    add("--html", metavar="FILE", help="also write a self-contained page")
    add("--fail-on", choices=GATES, help=GATE_HELP)
    add("--new-only", action="store_true", help="fail only on what is new in this run")


def _reading(command: argparse.ArgumentParser, add: Callable[..., object]) -> None:
    """The options of every command that reads tables. `add` adds to its group on columns."""
    for name, summary in [
        ("ignore", "leave out"),
        ("categorical", "compare as categories"),
        ("numeric", "read as numbers, and other cells as missing"),
        ("show", "name its values, even if they could be private"),
    ]:
        add(
            f"--{name}",
            action="append",
            default=[],
            metavar="COLUMN",
            help=f"{summary}; repeatable",
        )
    add = command.add_argument_group(
        "how cells are spelt, where the files leave it open"
    ).add_argument
    add("--decimal", choices=["point", "comma"], help="the decimal mark")
    add("--dates", choices=["day-first", "month-first"], help="the order in 01/02/2024")
    add("--sheet", metavar="NAME", help="the worksheet (default: the first large one)")
    add("--encoding", metavar="NAME", help="of text files that are not UTF-8, such as cp1252")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    top = parser()
    options = vars(top.parse_args(arguments))
    if options.pop("version"):
        print("driftbook", __version__)
        return 0
    if (command := options.pop("command")) is None:
        top.print_help()
        return 0
    try:
        with on_command_line():
            return DRIFTED if getattr(commands, command)(**options) else 0
    except (InputError, OSError, MemoryError) as error:
        if isinstance(error, BrokenPipeError):  # the reader has gone, as after `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        else:
            complain(str(error) or "There is not enough memory. Take a random sample of the rows.")
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BaseException:  # Polars reports a crash with one that is not an Exception.
        # Python's own status for a crash is 1, which a pipeline would take for drift.
        sys.excepthook(*sys.exc_info())
        return FAILED


if __name__ == "__main__":
    sys.exit(main())
