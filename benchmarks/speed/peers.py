"""Each peer runs in an environment of its own, `.venv-NAME`, which is made on first use."""

import subprocess
import sys
import venv

from benchmarks.speed.timing import ROOT

_OLD = ("numpy<2", "pandas<2.2")
_INSTALLS: dict[str, list[tuple[str, ...]]] = {
    "splink": [("splink==5.0.0", "duckdb==2.0.1", "pandas==3.1.2", "pyarrow==26.0.1")],
    "dedupe": [("dedupe==3.0.3", "BTrees==6.1")],
    "magellan": [
        (*_OLD, "setuptools<70", "wheel", "cython<3"),
        ("--no-build-isolation", *_OLD, "py-entitymatching==0.4.2"),
    ],
}


def peer(name: str, script: str) -> tuple[object, ...]:
    """The command that runs one of `benchmarks/peers`."""
    folder = ROOT / f".venv-{name}"
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        print(f"Installing {name} in {folder.name}.", file=sys.stderr)
        venv.create(folder, with_pip=True, symlinks=True)
        for packages in _INSTALLS[name]:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        ready.touch()
    return python, ROOT / "benchmarks" / "peers" / f"{script}.py"
