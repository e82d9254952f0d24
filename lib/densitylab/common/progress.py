"""A status line for long computations."""

from typing import Any

from tqdm import tqdm

QUIET_SECONDS = 2.0


def status_line(title: str, progress: bool | None, total: int | None = None) -> tqdm:
    """Open a line on standard error: at once (True), never (False), or after a wait (None).

    Use it as a context manager. ``set_postfix_str(text, refresh=False)`` changes the text, and
    ``update(0)`` shows it when that is due. With a `total` it is a bar that ``update()`` advances.
    """
    # Leaving `disable` out lets tqdm's own switch, TQDM_DISABLE=1, silence the default.
    when: dict[str, Any] = (
        {"delay": QUIET_SECONDS} if progress is None else {"disable": not progress}
    )
    layout = "{desc}: {elapsed}{postfix}" if total is None else None
    return tqdm(desc=title, total=total, bar_format=layout, miniters=0, leave=False, **when)
