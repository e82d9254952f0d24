import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from densitylab.simulate import replicate, study
from densitylab.simulate.fingerprint import fingerprint

SCRIPT = """
import os, sys, time
import densitylab as dl
from densitylab.simulate import study

def trial(n, rng):
    with open("calls", "a") as log:
        log.write("x")
    calls = os.path.getsize("calls")
    if calls == int(os.environ["LAST_CALL"]):
        os._exit(1)
    time.sleep(1.1 * (calls == int(os.environ["LAST_CALL"]) - 1))
    return dl.SMUDensity([n], [1]).sample(1, rng=rng).item(), len({"a", "b", "c"})

print(study(trial, [1, 2], 10, rng=0, cache=sys.argv[1]).draws)
"""


def test_a_killed_study_resumes_in_a_new_process_with_the_same_numbers(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)

    def run(folder, last_call):
        command, environment = [sys.executable, "study.py", folder], {"LAST_CALL": str(last_call)}
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True
        )
        calls = (tmp_path / "calls").stat().st_size
        (tmp_path / "calls").unlink()
        return done.stdout, calls

    whole, _ = run("first", 0)
    assert whole
    assert run("second", 14) == (b"", 14)
    assert run("second", 0) == (whole, 7)


def test_only_new_replications_are_run(tmp_path, capsys):
    def trial(n, rng):
        print(end="x")
        return [rng.random() / 3, np.inf]

    study(trial, [1], 5, rng=0, cache=tmp_path)
    resumed = study(trial, [1, 2], 8, rng=0, cache=tmp_path)
    assert capsys.readouterr().out == "x" * 16
    np.testing.assert_array_equal(resumed.draws, study(trial, [1, 2], 8, rng=0).draws)


def test_another_seed_size_or_captured_value_is_run_afresh(tmp_path):
    def run(scale, n, seed, cache):
        return study(
            lambda n, rng: scale[-1] * n * rng.random(), [n], 3, rng=seed, cache=cache
        ).draws

    ones = np.ones(5000)
    for case in [(ones, 1, 0), (ones, 1, 1), (ones, 2, 0), (np.append(ones[1:], 2), 1, 0)]:
        np.testing.assert_array_equal(run(*case, tmp_path), run(*case, None))


# In each program, the value of NUMBER reaches `trial` by another route.
PROGRAMS = [
    "trial = lambda rng: NUMBER",
    "scale = NUMBER\ndef trial(rng): return [scale for _ in range(2)]",
    "def trial(rng, scale=NUMBER): return scale",
    "def trial(rng, *, scale=NUMBER): return scale",
    "def inner(k): return inner(k - 1) if k else NUMBER\ndef trial(rng): return inner(2)",
    "import functools\n@functools.cache\ndef inner(): return NUMBER\ntrial = lambda rng: inner()",
    "import functools\ntrial = functools.partial(max, NUMBER)",
    "import numba\n@numba.njit\ndef inner(): return NUMBER\ntrial = lambda rng: inner()",
    "import numpy\ninner = numpy.vectorize(lambda x: NUMBER)\ntrial = lambda rng: inner(1)",
    "import numpy\n@numpy.errstate(all='ignore')\ndef trial(rng): return NUMBER",
    "import pandas\ndata = pandas.DataFrame({'a': [NUMBER]})\ntrial = lambda rng: data.a[0]",
    "import scipy.stats\nlaw = scipy.stats.norm(NUMBER)\ntrial = lambda rng: law.mean()",
    "class T:\n @property\n def v(s): return NUMBER\n def run(s, rng): return s.v\ntrial = T().run",
    "class T:\n @staticmethod\n def v(): return NUMBER\ntrial = lambda rng: T.v()",
    "from dataclasses import *\n@dataclass\nclass T:\n v: int = NUMBER\ntrial = lambda r: T().v",
    "class T:\n def __call__(s, r): return s.v\ntrial = T()\ntrial.v = NUMBER",
    "import densitylab as dl\np = dl.SMUDensity([NUMBER], [1])\ntrial = p.pdf",
    "from densitylab.datasets import faithful\ntrial = lambda rng: faithful().iloc[NUMBER]",
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_fingerprint_follows_all_that_the_trial_refers_to(program):
    def of(number, padding=""):
        scope = {"__name__": "__main__"}
        exec(padding + program.replace("NUMBER", str(number)), scope)
        return fingerprint(scope["trial"])

    assert of(1) == of(1, padding="unrelated = 5\n") != of(2)


@pytest.mark.parametrize(
    "program",
    [
        "import settings\ntrial = lambda rng: settings.value()",
        "from settings import value\ntrial = lambda rng: value()",
        "def trial(rng):\n from settings import value\n return value()",
    ],
)
def test_the_fingerprint_follows_the_users_modules(tmp_path, monkeypatch, program):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def of(number):
        (tmp_path / "settings.py").write_text(f"LEVEL = {number}\ndef value(): return LEVEL")
        exec(program, scope := {"__name__": "__main__"})
        try:
            return fingerprint(scope["trial"])
        finally:
            del sys.modules["settings"]

    assert of(1) == of(1) != of(2)


def test_what_cannot_be_resumed_safely_is_refused(tmp_path):
    lock = threading.Lock()
    with pytest.raises(ValueError, match="cannot be compared"):
        replicate(lambda rng: lock.locked(), 2, rng=0, cache=tmp_path)
    with pytest.raises(ValueError, match="Pass rng="):
        replicate(lambda rng: 0, 2, cache=tmp_path)
