"""Label Studio's command, serving as its production image does: uWSGI, two processes a core.

It runs in Label Studio's environment, which needs the `uwsgi` extra.
"""

import os
import sys
from pathlib import Path

ENVIRONMENT = dict(os.environ)
"""Loading the settings changes it."""


def serve(host: str, port: int) -> None:
    """Become the server, after Label Studio has made its database and first user."""
    program = Path(sys.executable).with_name("pyuwsgi")
    options = f"--http {host}:{port} --module core.wsgi:application --master --die-on-term"
    options += f" --processes {2 * os.cpu_count()} --thunder-lock --lazy-apps --enable-threads"
    arguments = [*options.split(), "--http-timeout", "300", "--chdir", server.LS_PATH]
    os.execve(program, [program, *arguments], ENVIRONMENT)


if __name__ == "__main__":
    from label_studio import server

    server._app_run = serve
    server.main()
