"""Arguments in, exit status out. A command's module is imported only when it is called."""

import argparse
import importlib
import json
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from islands.cli.output import lasting_output, stdout_kept_for_json
from islands.errors import BadInput, RunFailed
from islands.runtime.signals import handling
from islands.secrets import redacted

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_EXAMPLES = """examples:
  islands run
  islands run problem=sentence mutation.rate=0.05 mutation.radius=2
  islands run problem=rastrigin problem.dimension=30 islands=8 stop.evaluations=1e6
  islands sweep mutation.rate=0.02,0.05,0.1 mutation.radius=1,2,5 seeds=30
  islands ui
"""
_ID = "a run's id, the start of one, or `last`"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(redacted(message))  # it quotes the arguments


def count(text: str) -> int:
    """A whole number, which may be written as 1e5."""
    if not float(text).is_integer():
        raise ValueError(text)
    return int(float(text))


def _commands() -> dict[str, argparse.ArgumentParser]:
    commands: dict[str, argparse.ArgumentParser] = {}

    def command(
        name: str, purpose: str, *, composes: bool = False, takes_uri: bool = True
    ) -> argparse.ArgumentParser:
        parser = commands[name] = _Parser(f"islands {name}", description=purpose)
        parser.add_argument("--json", action="store_true", help="print one JSON value on stdout")
        if composes:
            parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
            parser.add_argument("--config-dir", "-cd", help="a folder with your own config groups")
        elif takes_uri:
            parser.add_argument("--uri", help="the MLflow store (default: mlflow.db here)")
        return parser

    run = command("run", "Evolve islands on one problem.", composes=True)
    run.add_argument("--multirun", "-m", action="store_true", help="the same as `islands sweep`")
    sweep = command("sweep", "Run a grid of settings with seeds=N, and rank them.", composes=True)
    for parser in (run, sweep):
        parser.add_argument("--cfg", "-c", choices=["job"], help="print the config, and stop")
    command("tune", "Search intervals of settings, and confirm the best.", composes=True)
    compare = command("compare", "Rank stored sweeps and runs.")
    compare.add_argument("ids", nargs="*", metavar="ID", help=_ID)
    compare.add_argument("--by", help="evaluations_to_target, best_value, mean_value, ...")
    compare.add_argument("--budget", type=count, help="cut every run at this many evaluations")
    compare.add_argument("--csv", metavar="FILE", help="write a row for each run")
    compare.add_argument("--out", metavar="FOLDER", help="write the verdict, tables and pictures")
    baseline = command("baseline", "Did islands help? Compare a run with simpler arrangements.")
    baseline.add_argument("id", help=_ID)
    baseline.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    resume = command("resume", "Finish a run, sweep or tuning, or extend it.", takes_uri=False)
    resume.add_argument("id", help=_ID)
    resume.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    command("sync", "Deliver the records that wait on disk to MLflow.")
    listing = command("list", "List runs and sweeps, newest first.")
    listing.add_argument("--limit", "-n", type=int, default=20, help="how many (default: 20)")
    show = command("show", "Show a run or a sweep, or its best so far.")
    show.add_argument("id", nargs="?", default="last", help=_ID)
    show.add_argument("--failures", action="store_true", help="list the failed evaluations")
    show.add_argument("--points", metavar="FILE.csv", help="write a row for each evaluation")
    ui = command("ui", "Serve the MLflow UI, and print the link to the runs.")
    ui.add_argument("id", nargs="?", default="last", help=_ID)
    ui.add_argument("--port", type=int, help="default: 5000, or any free port")
    return commands


def _parse(arguments: list[str]) -> tuple[str, argparse.Namespace]:
    commands = _commands()
    listed = "".join(f"  {name:10}{parser.description}\n" for name, parser in commands.items())
    top = _Parser(
        "islands",
        usage="islands COMMAND [ARGUMENT ...]",
        description=f"Evolutionary computation on islands.\n\ncommands:\n{listed}",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("command", choices=commands, help=argparse.SUPPRESS)
    name = top.parse_args(arguments[:1] or ["--help"]).command
    rest = arguments[1:]
    if "--uri" in commands[name].format_usage():
        rest = [
            f"--uri={a.partition('=')[2]}" if a.startswith("tracking.uri=") else a for a in rest
        ]
    options = commands[name].parse_intermixed_args(rest)
    return "sweep" if getattr(options, "multirun", False) else name, options


def _dispatch(name: str, options: argparse.Namespace) -> None:
    command: Any = importlib.import_module(f"islands.cli.{name}")
    if not options.json:
        command.main(options)
        return
    with stdout_kept_for_json() as stdout:
        print(json.dumps(command.main(options), allow_nan=False), file=stdout)


def main(arguments: Sequence[str] | None = None) -> int:
    with lasting_output(), handling({signal.SIGTERM: signal.default_int_handler}):
        name, options = _parse(list(sys.argv[1:] if arguments is None else arguments))
        try:
            _dispatch(name, options)
        except (BadInput, RunFailed) as error:
            print(f"islands: {error}", file=sys.stderr)
            return BAD_INPUT if isinstance(error, BadInput) else FAILED
        except KeyboardInterrupt as interruption:
            print(str(interruption) or "Interrupted.", file=sys.stderr)
            return INTERRUPTED
    return 0
