from argparse import Namespace
from pathlib import Path
from typing import Any

from islands.api.sweeps import compare
from islands.errors import BadInput


def main(options: Namespace) -> Any:
    result = compare(*options.ids, by=options.by, budget=options.budget, uri=options.uri)
    try:
        if options.csv:
            Path(options.csv).write_bytes(result.csv("runs").encode())
        if options.out:
            Path(options.out).mkdir(parents=True, exist_ok=True)
            for name, content in result.files().items():
                Path(options.out, name).write_bytes(content)
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be written: {error.strerror}.") from None
    print(result.verdict)
    return result.to_dict()
