"""The usual script: Hydra's multirun, an actor per island, a `log_metric` per generation."""

import time

import hydra
import numpy as np

from islands.runtime.ray_session import Session, ray
from islands.runtime.settings import OnRay
from islands.tracking.client import MlflowClient

ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ ,."
TARGET = np.array([ALPHABET.index(c) for c in "EVOLUTION OF STRUCTURE, STEP BY STEP"])


@ray.remote(num_cpus=0)
class Island:
    def __init__(self, seed, rate, radius):
        self.rng, self.rate, self.radius = np.random.default_rng(seed), rate, radius
        self.rows = self.rng.integers(0, len(ALPHABET), (25, len(TARGET)))

    def evolve(self, migrant):
        if migrant is not None:
            self.rows[-1] = migrant
        values = []
        for _ in range(10):
            errors = ((self.rows - TARGET) ** 2).sum(axis=1)
            parent, shape = self.rows[errors.argmin()], self.rows.shape
            steps = self.rng.integers(-self.radius, self.radius + 1, shape)
            steps *= self.rng.random(shape) < self.rate
            steps[0] = 0
            self.rows = np.clip(parent + steps, 0, len(ALPHABET) - 1)
            values.append(float(errors.min()))
        return parent, values


@hydra.main(config_path=".", config_name="config", version_base="1.3")
def job(config):
    run = client.create_run("0").info.run_id
    for key, value in config.items():
        client.log_param(run, key, value)
    children = [client.create_run("0", tags={"mlflow.parentRunId": run}) for _ in range(4)]
    actors = [Island.remote([config.seed, i], config.rate, config.radius) for i in range(4)]
    migrants = [None] * 4
    for start in range(0, 2000, 10):
        reports = ray.get([actor.evolve.remote(migrants[i - 1]) for i, actor in enumerate(actors)])
        migrants = [best for best, _ in reports]
        for child, (_, values) in zip(children, reports, strict=True):
            for step, value in enumerate(values, start):
                client.log_metric(child.info.run_id, "best_value", value, step=step)
        if min(values[-1] for _, values in reports) == 0:
            break
    for run_id in [*(child.info.run_id for child in children), run]:
        client.set_terminated(run_id)


if __name__ == "__main__":
    Session.open(OnRay())
    client = MlflowClient("sqlite:///handmade.db")
    started = time.perf_counter()
    job()
    print(time.perf_counter() - started)
