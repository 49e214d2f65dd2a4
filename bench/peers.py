"""Other drift libraries, each in an environment of its own because their pins conflict."""

import os
import subprocess
import sys
from pathlib import Path

from analysis.paths import BUILD

REQUIREMENTS = {
    "evidently": ["evidently==0.7.23", "pandas<3.1"],
    "nannyml": ["nannyml==0.13.1", "statsmodels"],
    "alibi-detect": ["alibi-detect==0.13.0", "torch<2.6", "pyarrow<18"],
    "popmon": ["popmon==1.4.12", "pandas<2.2", "numpy<2", "pyarrow<18", "setuptools<80"],
    "sliceline": ["sliceline==0.3.0", "pandas"],
    "whyshift": ["whyshift==0.1.4", "pandas", "requests", "matplotlib", "graphviz", "tqdm"],
    "frouros": ["frouros==0.9.0", "pandas"],
}
PEERS_PYTHON = "3.11"  # their pins have no builds for ours; uv fetches it if need be
NO_TELEMETRY = ["DO_NOT_TRACK", "NML_DISABLE_USAGE_LOGGING", "EVIDENTLY_DISABLE_TELEMETRY"]


def python_for(peer: str) -> Path:
    """An interpreter with the peer installed. Child processes inherit telemetry switched off."""
    os.environ.update(dict.fromkeys(NO_TELEMETRY, "1"))
    folder = BUILD / "peers" / peer
    python, ready = folder / "bin" / "python", folder / "ready"
    wanted = [*REQUIREMENTS[peer], "pyarrow"]
    if not ready.exists() or ready.read_text() != " ".join(wanted):
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", PEERS_PYTHON, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, *wanted], check=True)
        ready.write_text(" ".join(wanted))
    return python
