"""Run notebooks so that a cell which hangs or kills Python costs only its own points."""

import hashlib
import json
import os
import signal
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any

import nbformat
import psutil
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4
from nbgrader.preprocessors import Execute
from nbgrader.utils import determine_grade

from densitylab.classroom.assignment import SILENT, is_test

MAX_RESTARTS = 20
MAX_OUTPUTS = 50  # in a cell
MAX_TEXT = 5000  # characters in an output
MAX_PICTURE = 10**6

TIMED_OUT, CRASHED, NOT_RUN = "timed out", "crashed", "not run"


class Runner:
    """Runs notebooks, from any number of threads, and keeps their outputs in `cache`."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._kernels: set[_Kernel] = set()
        self._cancelled = False

    def run(self, notebook: NotebookNode, timeout: int) -> None:
        """Fill in the outputs, with `timeout` seconds for each cell.

        A cell that was stopped gets an error named `TIMED_OUT`, `CRASHED` or `NOT_RUN`.
        """
        cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        stored = self._stored(notebook, timeout)
        try:
            outputs = nbformat.from_dict(json.loads(stored.read_bytes()))
        except (OSError, ValueError):
            outputs = self._outputs([cell.source for cell in cells], timeout)
            stored.write_text(json.dumps(outputs), "ascii")
        for cell, output in zip(cells, outputs, strict=True):
            cell.outputs = output

    def forget(self, notebook: NotebookNode, timeout: int) -> None:
        """Have the notebook run again next time."""
        self._stored(notebook, timeout).unlink(missing_ok=True)

    def cancel(self) -> None:
        """End the runs in progress, and refuse new ones."""
        self._cancelled = True
        for kernel in list(self._kernels):
            kernel.kill()

    def _stored(self, notebook: NotebookNode, timeout: int) -> Path:
        code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        digest = hashlib.sha256(json.dumps([timeout, code]).encode()).hexdigest()
        return self._cache / f"{digest[:32]}.json"

    def _outputs(self, sources: list[str], timeout: int) -> list[list[NotebookNode]]:
        """Start again after each stop, in a new kernel and without the cells that were stopped."""
        outputs = [[_error(NOT_RUN, "Too many cells before it were stopped.")] for _ in sources]
        ensure_event_loop(prefer_selector_loop=True)  # the default on Windows does not suit ZMQ
        remaining = list(range(len(sources)))
        for _ in range(MAX_RESTARTS):
            kernel = _Kernel(timeout)
            self._kernels.add(kernel)
            with (
                TemporaryDirectory(ignore_cleanup_errors=True) as folder,
                kernel.setup_kernel(**_launch_options(folder), cleanup_kc=True),
            ):
                try:
                    for index in remaining:
                        self._raise_if_cancelled()
                        outputs[index] = kernel.outputs_of(sources[index])
                    break
                except CellTimeoutError:
                    outputs[index] = [_error(TIMED_OUT, f"It was stopped after {timeout} s.")]
                except DeadKernelError:
                    outputs[index] = [_error(CRASHED, "Python exited while it ran.")]
                finally:
                    kernel.kill()
                    self._kernels.remove(kernel)
            self._raise_if_cancelled()
            remaining.remove(index)
        return outputs

    def _raise_if_cancelled(self) -> None:
        if self._cancelled:
            raise InterruptedError


def error_of(cell: NotebookNode) -> NotebookNode | None:
    """Return the error with which a cell ended, if any."""
    return next((each for each in cell.get("outputs", ()) if each.output_type == "error"), None)


def scores_of(notebook: NotebookNode) -> dict[str, float]:
    """Score each test cell by nbgrader's rule, except that a warning costs nothing."""
    scores = {}
    for cell in map(deepcopy, filter(is_test, notebook.cells)):
        cell.outputs = [each for each in cell.outputs if each.output_type != "stream"]
        scores[cell.id] = float(determine_grade(cell)[0] or 0)
    return scores


class _Kernel(Execute):
    """nbgrader's executor, with bounded output, in the Python that runs the grader."""

    def __init__(self, timeout: int) -> None:
        super().__init__(
            timeout=timeout,
            iopub_timeout=timeout,
            startup_timeout=120,
            interrupt_on_timeout=False,
            shutdown_kernel="immediate",
            record_timing=False,
            log=SILENT,
        )
        specs = KernelSpecManager(kernel_dirs=[])
        self.km = AsyncKernelManager(kernel_spec_manager=specs, log=SILENT)
        self._deadline = 0.0
        self._process: psutil.Process | None = None

    def outputs_of(self, source: str) -> list[NotebookNode]:
        self._process = self._process or psutil.Process(self.km.provisioner.pid)
        cell = v4.new_code_cell(source)
        self.nb = v4.new_notebook(cells=[cell])
        self.reset_execution_trackers()
        self._deadline = monotonic() + self.timeout
        self.execute_cell(cell, 0, store_history=False)
        return cell.outputs

    def kill(self) -> None:
        """End the kernel and whatever it has started."""
        if process := self._process:
            self._process = None
            with suppress(psutil.Error):
                for member in [*process.children(recursive=True), process]:
                    with suppress(psutil.Error):
                        member.kill()
            if hasattr(os, "killpg"):  # the kernel leads a group, which outlives a crash
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)

    def on_cell_executed(self, **details: Any) -> None:
        payload = details["execute_reply"]["content"].get("payload", ())
        if any(item.get("source") == "ask_exit" for item in payload):
            raise DeadKernelError("The cell called exit().")
        super().on_cell_executed(**details)

    def process_message(self, message: dict[str, Any], cell: NotebookNode, index: int) -> Any:
        if monotonic() > self._deadline + 1:  # a flood of output keeps the usual timer waiting
            raise CellTimeoutError
        kind, content = message["msg_type"], message["content"]
        if kind in ("stream", "display_data") and len(cell.outputs) >= MAX_OUTPUTS:
            return None
        for part in (content, content.get("data", {})):
            for name in {"text", "text/plain", "evalue"} & part.keys():
                if len(part[name]) > MAX_TEXT:
                    part[name] = part[name][:MAX_TEXT] + "\n[cut short]\n"
        if kind in ("display_data", "execute_result"):
            content["data"] = {
                name: value
                for name, value in content["data"].items()
                if name in ("text/plain", "image/png") and len(value) <= MAX_PICTURE
            }
        return super().process_message(message, cell, index)


def _launch_options(folder: str) -> dict[str, Any]:
    settings = {
        "IPYTHONDIR": os.path.join(folder, ".ipython"),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "TQDM_DISABLE": "1",
    }
    return {"cwd": folder, "env": os.environ | settings, "stdout": DEVNULL, "stderr": DEVNULL}


def _error(name: str, message: str) -> NotebookNode:
    return v4.new_output("error", ename=name, evalue=message, traceback=[])
