"""Keep finished replications on disk, so that an interrupted study can resume."""

import hashlib
import json
import sqlite3
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

Folder = str | PathLike[str]

SECONDS_BETWEEN_WRITES = 1.0


def stream_key(stream: np.random.Generator) -> str:
    """Name an unused stream by its state."""
    return hashlib.sha256(repr(stream.bit_generator.state).encode()).hexdigest()[:32]


class Store:
    """Results by the fingerprint of their trial and the key of their stream.

    SQLite leaves the file whole if a process is killed, and lets studies share a folder.
    """

    def __init__(self, folder: Folder) -> None:
        path = Path(folder).expanduser()
        path.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(path / "replications.sqlite", timeout=60)
        self.database.execute(
            "CREATE TABLE IF NOT EXISTS results "
            "(trial TEXT, stream TEXT, value TEXT, PRIMARY KEY (trial, stream)) WITHOUT ROWID"
        )
        self.waiting: list[tuple[str, str, str]] = []
        self.written = -np.inf

    def load(self, trial: str) -> dict[str, Any]:
        """Read all results of one trial."""
        rows = self.database.execute("SELECT stream, value FROM results WHERE trial = ?", [trial])
        return {stream: json.loads(value) for stream, value in rows}

    def add(self, trial: str, stream: str, value: Any) -> None:
        """Save a result. Quick ones are written in batches."""
        self.waiting.append((trial, stream, json.dumps(np.asarray(value, float).tolist())))
        if monotonic() > self.written + SECONDS_BETWEEN_WRITES:
            self._write()

    def close(self) -> None:
        """Write what is still waiting."""
        self._write()
        self.database.close()

    def _write(self) -> None:
        with self.database:
            self.database.executemany(
                "INSERT OR IGNORE INTO results VALUES (?, ?, ?)", self.waiting
            )
        self.waiting, self.written = [], monotonic()
