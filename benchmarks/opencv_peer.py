"""OpenCV 4 in a process of its own: in 5, HOG is only in a build that clashes with ours."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

PEER = "opencv-python-headless==4.12.0.88"
FOLDER = Path(__file__).parent / "out" / "opencv-4"
_PROLOGUE = "import json, sys, time, cv2, numpy as np\ngiven = np.load(sys.argv[1])\n"


def install() -> None:
    """Raises `CalledProcessError` if pip cannot."""
    if FOLDER.exists():
        return
    FOLDER.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER.parent) as scratch:
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--retries=1"]
        subprocess.run([*pip, f"--target={scratch}/peer", PEER], check=True)
        with suppress(OSError):  # another process was first
            Path(scratch, "peer").rename(FOLDER)


def ask(script: str, **arrays: Any) -> Any:
    """The script finds the arrays in `given`, and leaves plain data in `answer`."""
    install()
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file, **arrays)
        file.flush()
        code = f"{_PROLOGUE}{script}\nprint(json.dumps(answer))"
        environment = os.environ | {"PYTHONPATH": str(FOLDER)}
        return json.loads(
            subprocess.check_output([sys.executable, "-c", code, file.name], env=environment)
        )
