import signal
from argparse import Namespace
from contextlib import suppress

from islands.errors import RunFailed
from islands.tracking import layout
from islands.tracking.server import HOST, free_port, serving
from islands.tracking.store import Store, StoreRow


def main(options: Namespace) -> None:
    store = Store(options.uri)
    entry = store.find(options.id)
    if store.uri.startswith("http"):
        _print_links(store.name, entry)
        return
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    port = free_port(options.port)
    print(f"Starting MLflow on {store.name} ...", flush=True)
    with suppress(KeyboardInterrupt), serving(store.uri, port) as server:
        _print_links(f"http://{HOST}:{port}", entry)
        print("Ctrl-C stops the server.", flush=True)
        raise RunFailed(f"MLflow's server ended with status {server.wait()}.")


def _print_links(server: str, entry: StoreRow) -> None:
    search = layout.sweep_search(entry.id) if entry.level == "sweep" else None
    print(f"The runs: {layout.link(server, entry.experiment_id, search)}")
    print(f"{entry.name}: {layout.run_link(server, entry.experiment_id, entry.id)}", flush=True)
