#!/usr/bin/env python
"""The `kavach` command, for a checkout in which it is not installed."""

from kavach_site.cli import main

if __name__ == "__main__":
    main()
