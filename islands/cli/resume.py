from argparse import Namespace
from typing import Any

from islands.api.resuming import claimed, resume_sweep, resumed_config
from islands.cli.display import Display
from islands.config.overrides import from_arguments


def main(options: Namespace) -> Any:
    overrides = from_arguments(options.overrides)
    with claimed(options.id) as folder:
        description = folder.read("description")
        if description["level"] == "run":
            from islands.cli.run import run_and_report

            return run_and_report(resumed_config(folder, overrides, {}, Display()), folder)
        from islands.cli.sweep import sweep_and_report

        return sweep_and_report(lambda display: resume_sweep(folder, overrides, {}, display))
