"""`problem=program`: the user's simulator, run once for each point in a folder of its own."""

import contextlib
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from islands.core.evaluations import Evaluations
from islands.core.fronts import OBJECTIVES
from islands.core.ordering import VALUE, VIOLATION, Failure
from islands.core.types import CountOrZero, Floats, NonNegative
from islands.errors import BadInput, did_you_mean
from islands.problems.outcome import Outcome
from islands.problems.problem import LONGEST_NOTE, TOLERANCE
from islands.problems.users_problem import Objectives, UsersProblem, existing
from islands.spaces.variables import Variables

LONGEST_RESULT = 2**20
_PLACEHOLDER = re.compile(r"(?<!\$)\{\{([^\W\d][\w.-]*)\}\}|(?<!\$)\{([^\W\d][\w.-]*)\}")
_SHELL_ONLY = re.compile(r"\|\|?|&&?|;|[12]?>>?|<|2>&1")
_SCRIPTS = (".py", ".sh", ".r", ".jl", ".js", ".jar", ".pl", ".rb", ".lua", ".m", ".awk")


class Program(UsersProblem):
    space: Variables
    batch, front_population = 1, 20
    needs_isolation = True

    def __init__(
        self,
        command: str,
        space: dict[str, Any],
        maximize: bool | list[bool] = False,
        templates: list[Path] | None = None,
        files: list[Path] | None = None,
        noisy: bool = False,
        objectives: Objectives = 1,
        reference: list[float] | None = None,
        constraints: CountOrZero = 0,
        tolerance: NonNegative = TOLERANCE,
        output: Path | None = None,
    ) -> None:
        self.space, self.is_noisy = Variables(space), noisy
        self.set_objectives(objectives, maximize, reference)
        self._constraints, self.has_constraints = constraints, constraints > 0
        self.tolerance, self._output = tolerance, output
        if output is not None and (output.is_absolute() or ".." in output.parts):
            raise BadInput(
                f"problem.output={output} must lie in the evaluation's own folder, since "
                "evaluations run side by side. Give a name such as result.json."
            )
        self._words = _split(command)
        self._templates = {
            path.name.removesuffix(".template"): os.fsdecode(path.read_bytes())
            for path in existing(templates or [])
        }
        self._check_placeholders(list(space))
        # The program runs where it lies, beside its own files. Any other file is copied, so that
        # evaluations cannot write over each other.
        self._in_place = {
            word
            for place, word in enumerate(self._words)
            if _is_file(word) and _stays_in_place(word, place)
        }
        named = [word.partition("=")[2] or word for word in self._words[1:]]
        named = [word for word in named if _is_file(word) and word not in self._in_place]
        copied = [*map(Path, named), *existing(files or [])]
        self._copied = [
            path for path in copied if not path.is_absolute() and ".." not in path.parts
        ]
        self.files = [*map(Path, sorted(self._in_place)), *copied, *(templates or [])]

    def cache_keys(self, genomes: Floats) -> list[bytes] | None:
        if self.is_noisy:
            return None
        points = self.space.solutions(genomes)
        return [hashlib.sha256(json.dumps(point).encode()).digest()[:16] for point in points]

    def evaluate(self, genomes: Floats) -> Floats:
        scores = self.assess(genomes).scores
        values = self.signs * scores[:, OBJECTIVES if self.objectives > 1 else VALUE :]
        values[scores[:, VIOLATION] == np.inf] = np.nan
        return values.reshape(self.value_shape(len(scores)))

    def assess(self, genomes: Floats) -> Evaluations:
        return Evaluations.joined([self._assess_one(genome[None]) for genome in genomes])

    def _check_placeholders(self, names: list[str]) -> None:
        def placeholders(text: str) -> set[str]:
            return {match[2] for match in _PLACEHOLDER.finditer(text) if match[2]}

        used = placeholders(" ".join(self._words))
        for name in used - set(names):
            raise BadInput(
                f"problem.command holds {{{name}}}, which is not in problem.space. "
                f"{did_you_mean(name, names)} For the braces themselves, write {{{{{name}}}}}."
            )
        for name in set(names) - used - placeholders("\n".join(self._templates.values())):
            raise BadInput(f"Neither problem.command nor a template holds {{{name}}}.")

    def _assess_one(self, genomes: Floats) -> Evaluations:
        def failure(kind: Failure, note: str) -> Evaluations:
            return Evaluations.failure(genomes, kind, self.score_columns, note)

        (point,) = self.space.solutions(genomes)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            try:
                status, printed, complaints, result = self._run(point, Path(scratch))
            except (OSError, ValueError) as error:
                return failure(Failure.EXCEPTION, f"The program could not be run: {error}")
        output = printed + (f"\n--- standard error ---\n{complaints}" if complaints else "")
        if status < 0:
            return failure(Failure.CRASH, f"The program died of signal {-status}.\n{output}")
        if status > 0:
            return failure(Failure.EXCEPTION, f"The program exited with {status}.\n{output}")
        if result is None:
            return failure(Failure.EXCEPTION, f"The program wrote no {self._output}.\n{output}")
        try:
            batch = self.from_calls(genomes, [self._outcome(result.strip())], {})
        except ValueError as error:
            return failure(Failure.EXCEPTION, f"{error}\n{output}")
        batch.notes[0] = batch.notes.get(0, "") + output
        return batch

    def _outcome(self, text: str) -> Outcome:
        """From numbers or a JSON object on the last line. A file may be one object as a whole."""
        is_whole = self._output is not None and text.startswith("{")
        line = text if is_whole else "".join(text.splitlines()[-1:]).strip()
        where = "The last line" + (f" of {self._output}" if self._output else "")
        if line.startswith("{"):
            return self._from_json(line, str(self._output) if is_whole else where)
        count = self.objectives + self._constraints
        with contextlib.suppress(ValueError):
            numbers = list(map(float, re.split(r"\s*[,;]\s*|\s+", line.strip("[]() \t"))))
            if len(numbers) == count:
                return Outcome(numbers[: self.objectives], numbers[self.objectives :])
        wanted = "a number" if count == 1 else f"{count} numbers"
        raise ValueError(f"{where} is not {wanted}, or a JSON object.")

    def _from_json(self, text: str, where: str) -> Outcome:
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{where} is not valid JSON: {error}.") from None
        for key in fields.keys() - (known := Outcome.__dataclass_fields__.keys()):
            hint = did_you_mean(key, known)
            raise ValueError(f'{where} has the key "{key}". {hint} Other outputs go in "extras".')
        if "value" not in fields:
            raise ValueError(f'{where} has no "value".')
        outcome = Outcome(**fields)
        if self._constraints not in (0, count := np.size(outcome.constraints)):
            raise ValueError(f"{where} has {count} constraints, not {self._constraints}.")
        return outcome

    def _run(self, point: dict[str, Any], scratch: Path) -> tuple[int, str, str, str | None]:
        """The exit status, the two streams' ends, and the text that holds the result."""
        folder = scratch / "evaluation"
        folder.mkdir()
        for path in self._copied:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, folder / path, dirs_exist_ok=True)
            else:
                shutil.copy(path, folder / path)
        for name, text in self._templates.items():
            (folder / name).write_bytes(os.fsencode(_filled(text, point)))
        if self._output is not None:  # a copy of an earlier result must not pass for this one
            (folder / self._output).unlink(missing_ok=True)
        arguments = [
            str(Path(word).absolute()) if word in self._in_place else _filled(word, point)
            for word in self._words
        ]
        with (scratch / "out").open("w+b") as out, (scratch / "err").open("w+b") as err:
            status = subprocess.call(
                arguments, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
            source = scratch / "out" if self._output is None else folder / self._output
            result = None
            if source.is_file():
                with source.open("rb") as file:
                    result = _tail(file, LONGEST_RESULT)
            return status, _tail(out), _tail(err), result


def _split(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BadInput(f"problem.command cannot be split into arguments: {error}.") from None
    if not words or not (shutil.which(words[0]) or _PLACEHOLDER.search(words[0])):
        raise BadInput(f"problem.command starts with {''.join(words[:1])!r}, which cannot be run.")
    for word in filter(_SHELL_ONLY.fullmatch, command.split()):
        if word in words:
            raise BadInput(f"problem.command is not run by a shell, so {word} needs a script.")
    return words


def _is_file(word: str) -> bool:
    return os.path.isfile(word)  # noqa: PTH113 (Path raises on an argument that is too long)


def _stays_in_place(word: str, place: int) -> bool:
    path = Path(word)
    return "/" in word if place == 0 else path.suffix.lower() in _SCRIPTS or ".." in path.parts


def _filled(text: str, point: dict[str, Any]) -> str:
    def fill(match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:-1]
        value = point.get(match[2], match[0])
        return value if isinstance(value, str) else json.dumps(value)

    return _PLACEHOLDER.sub(fill, text)


def _tail(file: IO[bytes], size: int = LONGEST_NOTE) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
    return file.read().decode("utf-8-sig", errors="replace")
