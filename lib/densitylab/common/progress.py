"""A status line for long computations."""

from tqdm import tqdm

QUIET_SECONDS = 2.0


def status_line(title: str, progress: bool | None) -> tqdm:
    """Open a line on standard error: at once (True), never (False), or after a wait (None).

    Use it as a context manager. ``set_postfix_str(text, refresh=False)`` changes the text, and
    ``update(0)`` shows it when that is due.
    """
    return tqdm(
        desc=title,
        bar_format="{desc}: {elapsed}{postfix}",
        delay=QUIET_SECONDS if progress is None else 0,
        disable=progress is not None and not progress,
        miniters=0,
        leave=False,
    )
