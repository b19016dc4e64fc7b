import pytest
from helpers import QUICK, mlflow_client

import islands

BOX = [(-2, 3)] * 3
pytestmark = pytest.mark.usefixtures("blank_store")


def height(x):
    return -float(x @ x)


@pytest.mark.parametrize("lag", [0, 2])
def test_it_sees_each_epoch_and_stops_the_run_at_the_same_place_on_any_runtime(lag):
    def run(**keys):
        def callback(progress):
            seen.append((progress.evaluations, progress.best, progress.best_value))
            return progress.evaluations > 500

        seen, config = [], {"tracking": "none", "migration.every": 2, "migration.lag": lag} | keys
        return islands.maximize(height, BOX, algorithm="de", callback=callback, config=config), seen

    result, seen = run(runtime="local")
    assert [own[0] for own in seen] == [80, 240, 400, 560]
    assert all(value == pytest.approx(-sum(v * v for v in best)) for _, best, value in seen)
    assert (result.stop_reason, result.evaluations) == ("callback", 560 + 160 * lag)
    for actors in (1, 2):
        on_ray, also_seen = run(**{"runtime.actors": actors})
        assert (on_ray.fingerprint, also_seen) == (result.fingerprint, seen)


def test_its_metrics_reach_mlflow_and_a_resume_goes_on_after_its_stop():
    def callback(progress):
        progress.log({"twice (x)": 2 * progress.best_value}, seen=progress.evaluations)
        return progress.evaluations == 400

    options = {"evaluations": 1000, "config": {"runtime": "local"}}
    stopped = islands.maximize(height, BOX, callback=callback, **options)
    resumed = islands.resume(stopped.id, objective=height, callback=callback)
    assert (stopped.evaluations, resumed.stop_reason) == (400, "evaluations")
    assert resumed.fingerprint == islands.maximize(height, BOX, **options).fingerprint
    counts = [*range(80, 1000, 160), 1000]
    assert islands.load(stopped.id).logged.query("name == 'seen'").value.tolist() == counts
    curve = mlflow_client().get_metric_history(stopped.id, "seen")
    assert sorted(point.value for point in curve) == counts
    assert mlflow_client().get_run(stopped.id).data.metrics["twice _x_"] == 2 * resumed.best_value


def test_an_exception_in_it_is_raised_after_the_run_is_saved():
    with pytest.raises(ZeroDivisionError) as caught:
        islands.maximize(height, BOX, callback=lambda _: 1 / 0, config={"runtime": "local"})
    saved = islands.load("last")
    assert len(saved.points) == 80 and saved.id[:8] in caught.value.__notes__[0]


def test_bad_callbacks():
    with pytest.raises(islands.BadInput, match="must be a function"):
        islands.run(QUICK, callback=3)
    with pytest.raises(islands.BadInput, match="another name"):
        islands.run(QUICK, callback=lambda progress: progress.log(best_value=1))
    with pytest.raises(islands.BadInput, match="must be a number"):
        islands.run(QUICK, callback=lambda progress: progress.log(best=progress.best))
