from argparse import Namespace
from collections.abc import Callable
from typing import Any

from islands.analysis.trial import label
from islands.api.sweep_result import Sweep
from islands.api.sweeps import SWEEP_COUNTS, run_sweep
from islands.cli.display import SweepDisplay
from islands.cli.summary import print_next_steps
from islands.config.overrides import from_arguments
from islands.config.plan import Plan
from islands.config.request import Request
from islands.config.run_config import Composer
from islands.core.types import Plain
from islands.runtime.executor import Watcher
from islands.storage.folder import Folder


def main(options: Namespace) -> Any:
    composer = Composer(options.config_dir)
    overrides = from_arguments(options.overrides)
    request = Request.read("sweep", overrides, {}, SWEEP_COUNTS, composer.catalogue)
    plan = Plan(request, composer)
    if options.cfg:
        entries = plan.entries()
        print("---\n".join(f"# {label(e.point)}\n{e.config.as_yaml()}" for e in entries), end="")
        return [entry.config.settings for entry in entries]
    return sweep_and_report(lambda display: run_sweep(plan, display))


def sweep_and_report(run: Callable[[Watcher], Sweep]) -> Plain:
    with SweepDisplay() as display:
        result = run(display)
    print(f"\n{result.verdict}\n")
    if result.id is not None:
        print_next_steps(result.id, Folder.find(result.id).read("description")["uri"])
    return result.to_dict()
