"""Every recording, picture and stimulus in the cache keeps a file open."""

import sys

_WANTED = 10_240  # the most that macOS grants. It starts programs with 256, and Linux with 1,024


def allow_many_files() -> None:
    if sys.platform != "win32":  # which allows 8,192 unasked
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < _WANTED:
            wanted = _WANTED if most == resource.RLIM_INFINITY else min(_WANTED, most)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
