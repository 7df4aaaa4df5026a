"""The `lidar-audit` command."""

import signal
import sys

from . import _native
from ._script import ScriptRun


def main() -> int:
    # Python's own handler would wait for the native call to return.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    outcome = _native.start(sys.argv)
    if isinstance(outcome, int):
        return outcome
    signal.signal(signal.SIGINT, handler)
    ScriptRun(outcome).start()


if __name__ == "__main__":
    sys.exit(main())
