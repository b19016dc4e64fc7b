import contextlib
import http.client
import http.server
import itertools
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest
from helpers import COMMAND, children_of, cli_json, mlflow_client, refusal

import islands
from islands.tracking.server import free_port, serving

pytestmark = pytest.mark.usefixtures("blank_store")
LOCAL = {"runtime": "local"}


@contextlib.contextmanager
def proxy_to(port, status_for):
    """Passes each request on, unless `status_for` its path gives a status to answer with."""

    class Proxy(http.server.BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content = status_for(self.path), b""
            if status is None:
                with closing(http.client.HTTPConnection("127.0.0.1", port)) as server:
                    server.request(self.command, self.path, body, dict(self.headers))
                    answer = server.getresponse()
                    status, content = answer.status, answer.read()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = relay

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


@pytest.mark.slow
def test_a_server_that_refuses_some_requests_gets_everything_once(tmp_path, capfd):
    with serving(f"sqlite:///{tmp_path}/mlflow.db", port := free_port(0)):
        for status, every in ((429, 20), (429, 3), (502, 5)):
            answers = itertools.cycle([None] * (every - 1) + [status])
            with proxy_to(port, lambda path, answers=answers: next(answers)) as uri:
                result = islands.run(LOCAL | {"tracking.uri": uri})
                assert "islands sync" not in capfd.readouterr().err
                assert islands.load(result.id, uri=uri).history.equals(result.history)
            client = mlflow_client(f"http://127.0.0.1:{port}")
            steps = [point.step for point in client.get_metric_history(result.id, "best_value")]
            assert len(children_of(client, result.id)) == 4 and len(steps) == len(set(steps)) > 9
        with proxy_to(port, lambda path: 403 if "result.json" in path else None) as uri:
            message = refusal(capfd, "show", result.id, f"--uri={uri}")
        assert "cannot be read" in message and "has no" not in message


def test_a_run_is_delivered_after_its_experiment_was_deleted_or_renamed(capfd):
    short = LOCAL | {"stop.generations": 5}
    first, client = islands.run(short), mlflow_client()
    experiment = client.get_run(first.id).info.experiment_id
    client.rename_experiment(experiment, "kept")
    assert islands.resume(first.id, {"stop.generations": 9}).id == first.id
    client.delete_experiment(experiment)
    second = islands.run(short | {"tracking.experiment": "kept"})
    assert "kept is deleted, so this is in kept (2)" in capfd.readouterr().err
    assert client.get_run(second.id).info.status == "FINISHED" and islands.sync() == 0
    again = islands.resume(first.id, {"stop.generations": 12})
    assert client.get_run(again.id).data.metrics["generations"] == 12


def test_a_swept_variable_may_have_any_name():
    config = LOCAL | {"problem": "function", "problem.target": lambda **point: point["T (C)"]}
    config |= {"problem.space": {"T (C)": (0, 1)}, "stop.evaluations": 50, "islands": 1}
    sweep = islands.sweep(config, {"problem.space.T (C)": [(0, 1), (1, 2)]}, seeds=1)
    assert mlflow_client().get_run(sweep.id).info.status == "FINISHED" and islands.sync() == 0


def test_a_run_is_found_among_thousands_of_experiments(capfd):
    result = islands.run(LOCAL)
    with closing(sqlite3.connect("mlflow.db")) as store, store:
        columns = "name, artifact_location, lifecycle_stage, creation_time, last_update_time"
        rows = [(f"other {n}", "/elsewhere", "active", 10**13, 10**13) for n in range(2100)]
        store.executemany(f"INSERT INTO experiments ({columns}) VALUES (?, ?, ?, ?, ?)", rows)
    assert islands.load("last") == result
    assert [row["id"] for row in cli_json(capfd, "list")] == [result.id]


def test_the_experiment_may_come_from_the_environment(monkeypatch):
    def experiment_of(run):
        client = mlflow_client()
        return client.get_experiment(client.get_run(run.id).info.experiment_id).name

    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "mine")
    first = islands.run(LOCAL | {"stop.generations": 3})
    assert experiment_of(first) == "mine"
    assert experiment_of(islands.run(LOCAL | {"tracking.experiment": "islands"})) == "islands"
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    assert experiment_of(islands.resume(first.id, {"stop.generations": 5})) == "mine"


@pytest.mark.slow
def test_a_database_that_is_down_gets_one_message_without_mlflows_retries():
    """They would outlast the time-out. The driver is the one that the extra `cluster` installs."""
    uri = f"postgresql://bob:hunter2@127.0.0.1:{free_port(0)}/runs"
    done = subprocess.run(
        [*COMMAND, "list", "--uri", uri], capture_output=True, text=True, timeout=90
    )
    assert done.returncode == 2 and done.stderr.count("\n") == 1, done.stderr
    assert "Connection refused" in done.stderr and "hunter2" not in done.stderr
