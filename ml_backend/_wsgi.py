"""The entry for `label-studio-ml start ml_backend [--host H] [--port P]`.

Run as a program, it is `dissent serve --label-studio-ml`. Another WSGI server can load `app` from
here; that answers requests only, and needs a `dissent serve` beside it to run the jobs.
"""

import sys
from wsgiref.types import WSGIApplication


def __getattr__(name: str) -> WSGIApplication:
    """Make `app` on first use. Every worker process imports this file, and needs none."""
    if name != "app":
        raise AttributeError(name)
    from dissent.web.app import create_app
    from dissent.web.label_studio_ml import in_front_of, unscheduled

    globals()["app"] = app = in_front_of(create_app(unscheduled()), unscheduled())
    return app


if __name__ == "__main__":
    from dissent.cli.main import main

    sys.argv[1:] = ["serve", "--label-studio-ml", *sys.argv[1:]]
    main()
