"""The result so far of a run that was interrupted, or is still going."""

import contextlib

from islands.api.format_1 import recipe_of
from islands.api.result import UNFINISHED, summarise
from islands.archipelago.archipelago import Archipelago
from islands.archipelago.requests import Requests
from islands.archipelago.spec import RunSpec
from islands.config.origin import Origin
from islands.config.request import overrides_of
from islands.config.run_config import Composer
from islands.core.types import Plain
from islands.errors import BadInput
from islands.runtime.run_loop import Completion
from islands.storage.folder import Folder
from islands.storage.recorder import Recorder, newest_intact_checkpoint, read_so_far


def so_far(spec: RunSpec, checkpoint: Plain) -> Plain:
    """In the form of a finished run's status. Empty while no evaluation has given a value."""
    state, seconds = checkpoint["state"], checkpoint["seconds"]
    requests = Requests(spec.problem, state["journal"] | {"cache": None})
    ending = Archipelago.in_one_process(spec, state, requests).close(with_populations=False)
    if not ending.milestones:
        return {}
    result = summarise(spec, Completion(ending, True, seconds, 0), seconds)
    result["stop_reason"] = UNFINISHED
    place = {name: checkpoint[name] for name in ("number", "offset")}
    return place | {"result": result, "tables": ending.records}


def note_so_far(spec: RunSpec, recorder: Recorder) -> None:
    """Store the result as of the newest checkpoint, for those who read the folder."""
    with contextlib.suppress(Exception):  # a user's class must not cost the run here
        if found := so_far(spec, recorder.saved):
            recorder.note_so_far(found)


def so_far_in(folder: Folder) -> Plain:
    """What the run noted. If its newest checkpoint has no such note, it is worked out here."""
    noted, checkpoint = read_so_far(folder), newest_intact_checkpoint(folder)
    if "state" in checkpoint and noted.get("number", 0) < checkpoint["number"]:
        with contextlib.suppress(BadInput):
            return so_far(_spec_without_code(recipe_of(folder)), checkpoint)
    return noted


def _spec_without_code(recipe: Plain) -> RunSpec:
    """Nothing is evaluated, so a function that cannot be imported does not matter."""
    overrides = {k: v for k, v in overrides_of(recipe).items() if not k.startswith("tracking")}
    if "problem.target" in overrides:
        overrides |= {"problem.target": lambda *_, **__: 0, "problem.args": None}
        overrides |= {"problem.constraints": None, "problem.equalities": None}
    composer = Composer(origin=Origin(recipe["folder"], recipe["config_dir"]))
    return composer.compose_leniently(overrides | {"tracking": "none"}).spec
