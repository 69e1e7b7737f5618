"""The peers' virtual environments, built on first use from `requirements/`."""

import subprocess
import sys
import venv
from functools import cache

from benchmarks import HERE, ROOT


@cache
def python_of(environment: str | None) -> str:
    """The interpreter of a peers' environment, or our own for None."""
    if environment is None:
        return sys.executable
    pins = HERE / "requirements" / f"{environment}.txt"
    folder = ROOT / f".venv-{environment}"
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        print(f"Installing {pins.name} into {folder.name}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        pip = subprocess.run(
            [python, "-m", "pip", "install", "-qr", pins], capture_output=True, text=True
        )
        if pip.returncode:
            sys.exit(f"{pip.stderr}\nCannot install {pins.name}. Leave its peers out with --only.")
        installed.write_text(pins.read_text())
    return str(python)
