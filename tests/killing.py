"""Run a command in a process that is killed at one of its renames."""

import multiprocessing
import os
import signal
import sys
from itertools import count

# Each run is forked from one process that has done the slow imports.
_CONTEXT = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
_CONTEXT.set_forkserver_preload(
    ["tokspec.api.resize", "tokspec.builder.flow", "transformers.models.bert.modeling_bert"]
)


def _run(arguments, folder, fatal_rename):
    from tokspec.cli import main

    renames = count()

    def watch(event, details):
        is_ours = event == "os.rename" and os.path.realpath(details[1]).startswith(folder)
        if is_ours and next(renames) == fatal_rename:
            os.kill(os.getpid(), signal.SIGKILL)

    os.chdir(folder)
    sys.argv = ["tokspec", *arguments]
    sys.addaudithook(watch)
    main()


def run_until(fatal_rename, arguments, folder):
    """Return the exit status, which is negative if the command reached that rename."""
    process = _CONTEXT.Process(target=_run, args=(arguments, str(folder.resolve()), fatal_rename))
    process.start()
    process.join()
    return process.exitcode
