from kavach_site.settings import *  # noqa: F403
from kavach_site.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "mptt", "hordak"]
