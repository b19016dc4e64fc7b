"""Hashes of what a run depends on beside its settings, each under a name for a message."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from islands.config.objects import settings_of
from islands.config.values import parameters
from islands.core.identity import identity_of
from islands.core.own_code import is_built_in
from islands.problems.problem import Problem
from islands.runtime.shipping import files_under
from islands.secrets import redacted

Inputs = dict[str, str]
CODE = "the objective"


def inputs_of(problem: Problem) -> Inputs:
    """The problem's files, the user's code in it, and the variables that this code reads."""
    inputs = {}
    for path in files_under(problem.files):
        with path.open("rb") as file:
            name = name_of_file(Path(redacted(str(path), problem.secrets)), Path.cwd())
            inputs[name] = hashlib.file_digest(file, "sha256").hexdigest()
    own_class = [] if is_built_in(type(problem)) else [problem]
    if own := [*problem.own_functions(), *own_class]:
        code, data = identity_of(own)
        inputs |= {CODE: code} | {f"`{name}`": value for name, value in data.items()}
    return inputs


def inputs_of_classes(classes: Iterable[type]) -> Inputs:
    return {f"the class {kind.__qualname__}": identity_of([kind]).code for kind in classes}


def inputs_of_objects(objects: Iterable[Any]) -> Inputs:
    """What they hold beside their settings."""
    inputs: Inputs = {}
    for own in objects:
        name = f"the object {type(own).__qualname__}"
        data = sorted(identity_of([own]).data.items())
        settings = settings_of(own, list(parameters(own.__class__)))
        held = [(key, value) for key, value in data if key in vars(own) and key not in settings]
        inputs[name] = hashlib.sha256(repr((inputs.get(name), held)).encode()).hexdigest()[:32]
    return inputs


def name_of_file(path: Path, working_folder: Path) -> str:
    """The same wherever the working folder lies."""
    return str(path.relative_to(working_folder) if path.is_relative_to(working_folder) else path)


def is_file(name: str) -> bool:
    return not (
        name == CODE
        or is_variable(name)
        or name.startswith(("the class ", "the object ", "the value of "))
    )


def is_variable(name: str) -> bool:
    """A variable may differ harmlessly, as a scratch array or a time stamp does."""
    return name.startswith("`")
