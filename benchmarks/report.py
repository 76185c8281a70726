"""Prints Markdown tables."""


def table(*headers: str) -> None:
    print()
    row(*headers)
    print("|---" * len(headers) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
