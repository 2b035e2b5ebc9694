"""What the hook's script runs. It starts without the command-line parser, to answer sooner."""

import gc
import sys

from git_reaper.masking import scanner

if __name__ == "__main__":
    gc.set_threshold(100_000)  # most objects come from imports, and stay
    scanner.start_loading()
    from git_reaper.cli.pre_push import answer

    status = answer(*sys.argv[1:3])
    gc.freeze()  # spares the collection at exit
    sys.exit(status)
