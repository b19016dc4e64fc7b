"""`runtime=local`: everything in this process, unless an evaluation may have to be killed."""

from collections import defaultdict

from islands.archipelago.archipelago import Archipelago
from islands.core.types import Plain
from islands.runtime.executor import Controls, Executor, Transport
from islands.runtime.placement import ObjectiveProfile, OpenPool, Placement
from islands.runtime.pool import Pool
from islands.runtime.sandbox import InThisProcess, Sandbox
from islands.runtime.settings import Work
from islands.runtime.shipping import Workspace, pickled
from islands.runtime.supervisor import Setup


class LocalRuntime:
    is_remote = False

    def __init__(self, controls: Controls) -> None:
        self.controls = controls
        self._profiles: dict[int, ObjectiveProfile] = defaultdict(ObjectiveProfile)
        self._sandbox: Sandbox | None = None

    def slots(self) -> int:
        return 1

    def place(self, work: Work, share: int | None) -> Placement:
        return _LocalPlacement(work, self._profiles[id(work.spec.problem)], self)

    def sandbox_for(self, work: Work) -> Sandbox:
        self._sandbox = self._sandbox or Sandbox(cpus=1)
        problem = pickled(work.spec.problem, with_own_code=True)
        setup = Setup(
            problem,
            work.spec.problem.batch,
            work.spec.problem.score_columns,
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
    def __init__(self, work: Work, profile: ObjectiveProfile, runtime: LocalRuntime) -> None:
        super().__init__(work, profile)
        self._runtime = runtime

    def slots(self) -> int:
        return 1

    def inline(self, state: Plain | None) -> Executor:
        return Executor(Archipelago.in_one_process(self.work.spec, state, None, self.work.callback))

    def open_pool(self, journal: Plain | None) -> OpenPool:
        """One evaluation at a time, so that the run can be saved between any two."""
        spec, runtime = self.work.spec, self._runtime
        transport: Transport = InThisProcess(spec.problem)
        if self.work.needs_isolation:
            transport = runtime.sandbox_for(self.work)
        pool = Pool(spec.problem, transport, journal)
        pool.add_worker(0)

        def leave(reusable: bool) -> None:
            if not reusable or pool.busy_workers():
                runtime.close()

        return OpenPool(pool, lambda: False, leave)
