from argparse import Namespace
from typing import Any

from islands.api.tuning import TUNE_COUNTS, run_tuning
from islands.cli.sweep import sweep_and_report
from islands.config.overrides import from_arguments
from islands.config.plan import Plan
from islands.config.request import Request
from islands.config.run_config import Composer


def main(options: Namespace) -> Any:
    composer = Composer(options.config_dir)
    overrides = from_arguments(options.overrides)
    request = Request.read("tune", overrides, {}, TUNE_COUNTS, composer.catalogue)
    return sweep_and_report(lambda display: run_tuning(Plan(request, composer), display))
