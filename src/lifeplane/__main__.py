"""`python -m lifeplane` is the `lifeplane` command."""

import sys

from lifeplane.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
