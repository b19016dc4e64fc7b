"""Many generations in one compiled loop, where the algorithm and the problem are both kernels.

The calls from Python to a small generation's five kernels cost as much as the kernels do.
"""

from typing import Any

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.archipelago.island_history import IslandHistory, record_batch
from islands.core.calls import Call, entry_point
from islands.core.evaluations import Evaluations
from islands.core.jit import kernel
from islands.core.ordering import to_scores
from islands.core.types import Floats, Genomes, Scores, Stream
from islands.problems.problem import Problem
from islands.spaces.space import Space

MOST_GENES = 2_000_000
"""The most genes that one call produces, so that it returns within milliseconds."""
LEAST_GENERATIONS = 4


class FusedLoop:
    @classmethod
    def of(
        cls, algorithm: Algorithm, evaluate: Call, problem: Problem, state: State[Any]
    ) -> "FusedLoop | None":
        """None if the algorithm has no kernels for it, or the population is too large to gain."""
        steps = algorithm.compiled(state)
        is_small = state.genomes.size * LEAST_GENERATIONS <= MOST_GENES
        return cls(*steps, evaluate, problem, state) if steps and is_small else None

    def __init__(
        self, ask: Call, tell: Call, evaluate: Call, problem: Problem, state: State[Any]
    ) -> None:
        genomes, scores, stream = state.genomes, state.scores, state.stream
        self._space: Space = problem.space
        self._longest = MOST_GENES // genomes.size
        self._fixed = (
            *ask.by_address(genomes, scores, stream),
            *evaluate.by_address(genomes),
            *tell.by_address(genomes, scores, genomes, scores),
            problem.sign,
            genomes,
            scores,
            stream,
        )
        self._entry: Any = None

    def run(
        self, log: IslandHistory, generation: int, evaluations: int, batch: int, most: int
    ) -> int:
        """Do and log up to `most` generations after those given. Returns how many."""
        most = min(most, self._longest)
        log.make_room(most, 4 * batch)
        arrays = log.rows, log.row_count, log.gains, log.gain_count, log.best_genome, log.best_score
        arguments = *self._fixed, *arrays, generation, evaluations, batch, most
        self._entry = self._entry or entry_point(_generations, *arguments)
        done, log.gain_count, gained, failed, genomes, scores = self._entry(*arguments)
        log.row_count += done
        if gained:
            log.best_generation = generation + gained
        if failed:
            first = evaluations + (done - 1) * batch
            log.record_failures(first, Evaluations(genomes, scores), self._space)
        return int(done)


@kernel
def _generations(
    ask: Any,
    ask_settings: Any,
    evaluate: Any,
    evaluate_settings: Any,
    tell: Any,
    tell_settings: Any,
    sign: float,
    members: Genomes,
    member_scores: Scores,
    stream: Stream,
    rows: Floats,
    row: int,
    gains: Floats,
    gain: int,
    best_genome: Genomes,
    best_score: Scores,
    generation: int,
    evaluations: int,
    batch: int,
    most: int,
) -> tuple[int, int, int, int, Genomes, Scores]:
    """Stops early after a failed evaluation, and when the gains have no room."""
    genomes, scores, done, gained, failed, filled = members, member_scores, 0, 0, 0, batch - batch
    while done < most and failed == 0 and gain + batch <= len(gains):
        genomes = ask(members, member_scores, stream, *ask_settings)
        scores = to_scores(evaluate(genomes, *evaluate_settings), sign)
        tell(members, member_scores, genomes, scores, *tell_settings)
        gain, best, failed = record_batch(
            rows, row + done, gains, gain, best_genome, best_score, generation + done,
            evaluations + done * batch, filled, batch, genomes, scores, members, member_scores,
        )  # fmt: skip
        done += 1
        gained = done if best >= 0 else gained
    return done, gain, gained, failed, genomes, scores
