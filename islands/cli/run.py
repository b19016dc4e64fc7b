from argparse import Namespace
from typing import Any

from islands.api.execution import execute
from islands.cli.display import RunDisplay
from islands.cli.summary import print_next_steps, print_result
from islands.config.overrides import from_arguments
from islands.config.run_config import Composer, RunConfig
from islands.core.types import Plain
from islands.errors import Interrupted
from islands.storage.folder import Folder


def main(options: Namespace) -> Any:
    config = Composer(options.config_dir).compose(from_arguments(options.overrides))
    if options.cfg:
        print(config.as_yaml(), end="")
        return config.settings
    return run_and_report(config)


def run_and_report(config: RunConfig, folder: Folder | None = None) -> Plain:
    settings = config.settings
    opening = (
        f"{settings['problem']}: {settings['islands']} x {settings['population']} genomes, "
        f"algorithm={settings['algorithm']}, topology={settings['topology']}, "
        f"seed={settings['seed']}"
    )
    try:
        with RunDisplay(config.spec) as display:
            display.notice(opening)
            result = execute(config, display, folder)
    except Interrupted as interruption:
        if interruption.result is not None:
            print_result(interruption.result)
        raise
    print_result(result)
    if result.id is not None:
        print_next_steps(result.id, settings["tracking.uri"])
    return result.to_dict()
