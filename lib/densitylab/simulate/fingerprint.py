"""A hash of a trial that changes whenever its results could.

The user's own code counts by what is in memory, and not by name or by its file: bytecode,
defaults, closures, and the globals and modules that it mentions, all the way down. Installed
packages count by their versions, and this library by its source.
"""

import dis
import hashlib
import importlib
import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.metadata import distributions
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from numba.core.dispatcher import Dispatcher

_LIBRARY = Path(__file__).resolve().parents[1]
_INSTALLED = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
_VERSIONED = {_LIBRARY, *(Path(folder).resolve() for folder in _INSTALLED)}
_CachedFunction: Any = type(cache(print))
_BOOKKEEPING = {"__builtins__", "__dict__", "__doc__", "__weakref__", "_abc_impl"}


def fingerprint(trial: object) -> str:
    """Hash a callable, with all that it refers to."""
    stream = io.BytesIO()
    try:
        _Describer(stream).dump((_environment(), trial))
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(
            f"The trial refers to something that cannot be compared between runs ({error}). "
            "Create that object inside the trial, or leave out cache=."
        ) from error
    return hashlib.sha256(stream.getbuffer()).hexdigest()


@cache
def _environment() -> list[object]:
    packages = sorted(f"{package.name} {package.version}" for package in distributions())
    files = sorted([*_LIBRARY.rglob("*.py"), *_LIBRARY.glob("datasets/data/*")])
    return [sys.version, packages, hashlib.sha256(b"".join(map(Path.read_bytes, files))).digest()]


class _Describer(pickle.Pickler):
    """Writes a pickle that is hashed and never loaded."""

    def persistent_id(self, value: Any) -> Any:
        """Sort sets, whose order varies between processes."""
        return sorted(value, key=repr) if type(value) in (set, frozenset) else None

    def reducer_override(self, value: Any) -> Any:
        """Give contents as the pickle's state, which may refer back to the object."""
        contents = _contents(value)
        return NotImplemented if contents is None else (object, (), contents)


def _contents(value: Any) -> Any:
    """List what decides how a piece of code behaves. None leaves the value to pickle."""
    match value:
        case CodeType():
            signature = value.co_argcount, value.co_kwonlyargcount, value.co_flags
            names = value.co_names, value.co_varnames
            return [value.co_code, value.co_exceptiontable, value.co_consts, names, signature]
        case FunctionType():
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            own = [value.__code__, value.__defaults__, value.__kwdefaults__, closure]
            if _is_users(module := value.__globals__.get("__name__")):
                return [own, vars(value), list(_mentioned(value))]
            return [own, module]
        case ModuleType() if not _is_users(value.__name__):
            return [value.__name__]
        case ModuleType():
            return [item for item in sorted(vars(value).items()) if not item[0].startswith("__")]
        case type() if _is_users(value.__module__):
            members = [item for item in vars(value).items() if item[0] not in _BOOKKEEPING]
            return [value.__bases__, members]
        case Dispatcher():
            return [value.py_func, value.targetoptions]
        case property():
            return [value.fget]
        case cached_property():
            return [value.func]
        case MappingProxyType():
            return [dict(value)]
        case staticmethod() | classmethod() | _CachedFunction():
            return [value.__wrapped__]
    return None


def _mentioned(function: FunctionType) -> Iterator[Any]:
    """Yield the globals that a function reads, and the modules that it imports."""
    codes, scope = [function.__code__], function.__globals__
    for code in codes:
        codes.extend(constant for constant in code.co_consts if isinstance(constant, CodeType))
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for at, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
                yield scope[step.argval]
            elif step.opname == "IMPORT_NAME":
                level, names = steps[at - 2].argval, steps[at - 1].argval
                yield importlib.__import__(step.argval, scope, None, names or (), level)


def _is_users(module_name: str | None) -> bool:
    module = sys.modules.get(module_name or "")
    if module is None or module_name == "__main__":
        return True
    # A built-in module has no place, and a folder without __init__.py has no file.
    places = (
        [file] if (file := getattr(module, "__file__", None)) else getattr(module, "__path__", [])
    )
    return any(_VERSIONED.isdisjoint(Path(place).resolve().parents) for place in places)
