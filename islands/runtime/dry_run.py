"""A few generations on made-up values, which load kernels and try out the user's classes."""

import contextlib
import copy
import hashlib
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from islands.algorithms.checked import USE_MEMORY, own_parts
from islands.archipelago.archipelago import Archipelago
from islands.archipelago.group import InlineEvaluator
from islands.archipelago.island import Island
from islands.archipelago.spec import IslandSpec, RunSpec, Stop
from islands.archipelago.topology import Ring
from islands.core.evaluations import Evaluations
from islands.core.own_code import is_built_in
from islands.core.tagging import first_unstorable
from islands.core.types import Plain
from islands.errors import BadInput
from islands.storage import frames

TRIED_GENERATIONS, MOST_RESTORES = 3, 12


class _MadeUpValues(InlineEvaluator):
    """The user's objective is never called. Each call does one request of each island."""

    def __init__(self, spec: RunSpec, trace: "hashlib._Hash") -> None:
        super().__init__(spec.problem)
        self._trace = trace

    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        is_idle = True
        for island in islands:
            if self._call and island.run_fused(self._call):
                is_idle = False
            elif (genomes := island.request()) is not None:
                self._trace.update(genomes.tobytes())
                rng = np.random.default_rng(zlib.crc32(genomes.tobytes()))
                values = rng.random(self._problem.value_shape(len(genomes)))
                island.receive(Evaluations(genomes, self._problem.scores_of(values)))
                is_idle = False
        return is_idle


def dry_run(spec: RunSpec, island: IslandSpec, generations: int, restores: bool = False) -> bytes:
    """Returns a hash of the points that two such islands asked for.

    With `restores`, they are saved and restored after each of their first requests.
    """
    migration, trace = copy.copy(spec.migration), hashlib.sha256()
    vars(migration).update(every=1, lag=0)
    stop = Stop(evaluations=2 * (island.population + generations * spec.batch_of(island)) + 1)

    def restored(state: Plain | None) -> Archipelago:
        own = copy.copy(island)
        if own_parts(island.algorithm):  # whatever it does to itself must not reach the run
            vars(own)["algorithm"] = _copied(island.algorithm)
        small = RunSpec(0, spec.problem, (own, own), Ring(), _copied(migration), stop)
        return Archipelago.in_one_process(small, state, _MadeUpValues(spec, trace))

    archipelago = restored(None)
    for _ in range(MOST_RESTORES if restores else 0):
        archipelago.step()
        state = archipelago.advance(0, with_state=True).state or {}
        _require_storable(type(island.algorithm).__name__, state)
        archipelago = restored(frames.decode(frames.encode(state)))
    archipelago.advance()
    archipelago.close()
    return trace.digest()


def try_own_classes(spec: RunSpec) -> None:
    """Refuse an algorithm, operator or migration policy that would not repeat or resume."""
    policy = [] if is_built_in(type(spec.migration)) else [spec.migration]
    for island in {id(island): island for island in spec.islands}.values():
        if not (parts := [*own_parts(island.algorithm), *policy]):
            continue
        island = IslandSpec(island.algorithm, island.population, island.initial)
        traces = []
        with _only_refusals():
            traces = [
                dry_run(spec, island, TRIED_GENERATIONS, restores) for restores in (False, True)
            ]
        if len(set(traces)) > 1:
            raise BadInput(
                f"{' or '.join(type(part).__name__ for part in parts)} asks for other points when "
                f"it is run again from a checkpoint with the same seed. {USE_MEMORY}"
            )


@contextlib.contextmanager
def _only_refusals() -> Iterator[None]:
    """Another exception may come from the made-up values. If not, the run will meet it too."""
    try:
        yield
    except BadInput:
        raise
    except Exception:
        return


def _copied(part: Any) -> Any:
    with contextlib.suppress(Exception):  # it may hold a lock or an open file
        return copy.deepcopy(part)
    return copy.copy(part)


def _require_storable(name: str, state: Plain) -> None:
    for island in state["islands"]:
        if place := first_unstorable(island["state"]["memory"], "state.memory"):
            raise BadInput(
                f"{name} keeps {place}, which a checkpoint cannot hold. Use numbers, text, arrays "
                "of numbers, and dicts, lists and tuples."
            )
