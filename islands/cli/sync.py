from argparse import Namespace
from typing import Any

from islands.api.syncing import sync


def main(options: Namespace) -> Any:
    delivered = sync(options.uri)
    print(f"Delivered {delivered:,} to MLflow." if delivered else "Nothing was waiting.")
    return {"delivered": delivered}
