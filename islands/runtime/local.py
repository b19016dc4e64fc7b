"""`runtime=local`: everything in this process, unless an evaluation may have to be killed."""

from collections import defaultdict

from islands.archipelago.archipelago import Archipelago
from islands.core.types import Plain
from islands.runtime.placement import OpenPool, Placement, Reputation
from islands.runtime.pool import Pool
from islands.runtime.sandbox import InThisProcess, Sandbox
from islands.runtime.settings import Work
from islands.runtime.shipping import Workspace, pickled
from islands.runtime.stage import Lines, Stage, Surroundings
from islands.runtime.supervisor import Setup


class LocalRuntime:
    is_remote = False

    def __init__(self) -> None:
        self._reputations: dict[int, Reputation] = defaultdict(Reputation)
        self._sandbox: Sandbox | None = None

    def lanes(self) -> int:
        return 1

    def place(self, work: Work, surroundings: Surroundings, share: int | None) -> Placement:
        return _LocalPlacement(work, self._reputations[id(work.model.problem)], self)

    def sandbox_for(self, work: Work) -> Sandbox:
        self._sandbox = self._sandbox or Sandbox(cpus=1)
        problem = pickled(work.model.problem, with_own_code=True)
        setup = Setup(
            problem,
            work.model.problem.batch,
            work.model.problem.score_columns,
            work.evaluation,
            Workspace.here(),
        )
        self._sandbox.load(setup)
        return self._sandbox

    def close(self) -> None:
        sandbox, self._sandbox = self._sandbox, None
        if sandbox is not None:
            sandbox.close()


class _LocalPlacement(Placement):
    def __init__(self, work: Work, reputation: Reputation, runtime: LocalRuntime) -> None:
        super().__init__(work, reputation)
        self._runtime = runtime

    def lanes(self) -> int:
        return 1

    def inline(self, state: Plain | None) -> Stage:
        return Stage(Archipelago.in_one_process(self.work.model, state))

    def open_pool(self, journal: Plain | None) -> OpenPool:
        """One evaluation at a time, so that the run can be saved between any two."""
        model, runtime = self.work.model, self._runtime
        lines: Lines = InThisProcess(model.problem)
        if self.work.needs_isolation:
            lines = runtime.sandbox_for(self.work)
        pool = Pool(model.problem, lines, journal)
        pool.add_worker(0)

        def leave(sound: bool) -> None:
            if not sound or pool.busy_workers():
                runtime.close()

        return OpenPool(pool, lambda: False, leave)
