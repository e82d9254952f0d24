"""Release and grade assignments that are written in nbgrader's format.

Student copies import only `densitylab.classroom.testing`. The other modules need the
``instructor`` extra.
"""

from pathlib import Path

DEFAULT_SOURCE = Path("notebooks", "assignments")
DEFAULT_TIMEOUT = 30  # seconds for a cell


class ClassroomError(ValueError):
    """A fault that the instructor can mend. The message says how."""
