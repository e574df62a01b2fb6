"""Django's settings, one topic a module. Importing them writes nothing to disk."""

from kavach_site.settings.console import *  # noqa: F403
from kavach_site.settings.database import *  # noqa: F403
from kavach_site.settings.logs import *  # noqa: F403
from kavach_site.settings.messaging import *  # noqa: F403
from kavach_site.settings.product import *  # noqa: F403
from kavach_site.settings.schedule import *  # noqa: F403
from kavach_site.settings.web import *  # noqa: F403
