from kavach_site.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.speed.one_write"
