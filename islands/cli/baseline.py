from argparse import Namespace
from typing import Any

from islands.api.sweeps import baseline_plan, run_sweep
from islands.cli.sweep import sweep_and_report
from islands.config.overrides import from_arguments


def main(options: Namespace) -> Any:
    plan = baseline_plan(options.id, from_arguments(options.overrides), options.uri)
    return sweep_and_report(lambda display: run_sweep(plan, display))
