"""The meanings of "best", one in each file: how it is merged, measured and shown."""

from islands.archives.archive import Archive
from islands.archives.best_now import BestNow
from islands.archives.front import Front
from islands.problems.problem import Problem


def archive_for(problem: Problem) -> type[Archive]:
    return Front if problem.objectives > 1 else BestNow if problem.changes else Archive
