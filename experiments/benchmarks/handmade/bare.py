"""The least that the stack allows: start Ray, call one actor, log one MLflow run, exit."""

from islands.runtime.ray_session import Session, ray
from islands.runtime.settings import OnRay
from islands.tracking.client import MlflowClient


@ray.remote
class Actor:
    def value(self):
        return 1.0


Session.open(OnRay())  # so that it stays on loopback
value = ray.get(Actor.remote().value.remote())
client = MlflowClient("sqlite:///bare.db")
run = client.create_run("0").info.run_id
client.log_metric(run, "value", value)
client.set_terminated(run)
ray.shutdown()
