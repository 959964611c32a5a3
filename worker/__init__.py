"""Running jobs: in `serve`'s child processes, under RQ, or inside a command that waits for one."""
