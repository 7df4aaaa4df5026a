"""The `lidar-audit` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would wait for the native call to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
