"""Steps of a long job kept on disk, so that the same job goes on where it was stopped."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cranelab.core.errors import InputError

Arrays = dict[str, NDArray[Any]]


class Checkpoints:
    def __init__(self, beside: Path, settings: object) -> None:
        """Other settings get another folder, so no step of theirs is ever reused."""
        digest = hashlib.sha256(repr(settings).encode()).hexdigest()[:12]
        self.folder = beside.with_name(f"{beside.name}.checkpoints-{digest}")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{beside}: cannot be written there: {error.strerror}") from None

    def step(self, name: str, work: Callable[[], Arrays]) -> Arrays:
        path = self.folder / f"{name}.npz"
        if not path.exists():
            unfinished = path.with_suffix(".part")
            with unfinished.open("wb") as file:
                np.savez(file, allow_pickle=False, **work())
            unfinished.replace(path)
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)

    def discard(self) -> None:
        shutil.rmtree(self.folder)
