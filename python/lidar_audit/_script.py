"""`lidar-audit run`: runs a training script up to its DataLoader, and audits that loader's dataset."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import runpy
import signal
import sys
import traceback
from collections.abc import Sized
from typing import Any, NoReturn

from . import _native
from ._draw import drawn
from ._intercept import Interceptor

_INTERRUPTED = 130


class ScriptRun:
    def __init__(self, run: _native.Run) -> None:
        self._run = run
        self._folder, self._process = os.getcwd(), os.getpid()
        self._out = None if run.out is None else run.out.absolute()
        self._interceptor = Interceptor(run.loader, self._audit, self._refuse)
        # The report is all that goes to standard output, whatever the script or its libraries print.
        self._stdout = os.dup(1)
        os.dup2(2, 1)

    def start(self) -> NoReturn:
        self._interceptor.install()
        try:
            self._execute()
            ending = "ended"
        except SystemExit as exit:
            if os.getpid() != self._process:
                raise
            ending = f"exited with {exit.code!r}"
        except KeyboardInterrupt:
            _leave(_INTERRUPTED)
        except BaseException:
            _print_users_traceback()
            ending = "raised the error above"
        if os.getpid() != self._process:
            sys.exit(ending != "ended")
        self._refuse(f"{self._run.command[0]} {ending}, and {self._interceptor.shortfall()}")

    def _execute(self) -> None:
        """As `python SCRIPT` or `python -m MODULE` does."""
        sys.argv = self._run.command
        name = sys.argv[0]
        sys.path[0] = (
            self._folder if self._run.is_module else os.path.dirname(os.path.realpath(name))
        )
        if self._run.is_module:
            runpy.run_module(name, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(os.path.abspath(name), run_name="__main__")

    def _audit(self, dataset: Any, loader: str) -> NoReturn:
        # Python runs signal handlers on its main thread alone, and refuses to set them elsewhere.
        with contextlib.suppress(ValueError):
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.default_int_handler)
        try:
            size = f" of {len(dataset)} samples" if isinstance(dataset, Sized) else ""
        except (TypeError, NotImplementedError):
            size = ""
        print(
            f"lidar-audit: auditing the {type(dataset).__name__}{size} in {loader}", file=sys.stderr
        )
        try:
            with drawn(dataset, self._run.samples, self._run.seed, self._out) as recording:
                os.chdir(self._folder)
                report = self._run.audit.check(*recording)
            _flush()
            os.dup2(self._stdout, 1)
            code = self._run.show(report)
        except _native.InputError as error:
            self._refuse(str(error))
        except KeyboardInterrupt:
            _leave(_INTERRUPTED)
        except BaseException:
            _print_users_traceback()
            self._refuse("drawing a sample raised the error above")
        os.dup2(2, 1)
        _leave(code)

    def _refuse(self, problem: str) -> NoReturn:
        _flush()
        _leave(_native.refuse(problem))


def _print_users_traceback() -> None:
    kind, error, trace = sys.exc_info()
    while trace and trace.tb_next and _is_ours(trace.tb_frame.f_globals):
        trace = trace.tb_next
    traceback.print_exception(kind, error, trace)


def _is_ours(names: dict[str, Any]) -> bool:
    return names.get("__package__") == __package__ or names.get("__name__") == "runpy"


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()  # type: ignore[union-attr]


def _leave(code: int) -> NoReturn:
    """Ends the process where it stands.

    An exception would unwind through the script, whose `except` could go on to train, and whose
    `finally` could overwrite a checkpoint with an untrained model.
    """
    for child in multiprocessing.active_children():
        child.terminate()
    _flush()
    os._exit(code)
