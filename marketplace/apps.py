from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate, pre_migrate

from marketplace import fulltext


class MarketplaceConfig(AppConfig):
    name = "marketplace"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        connection_created.connect(fulltext.prepare_connection)
        pre_migrate.connect(fulltext.remove_before_migrating, sender=self)
        post_migrate.connect(fulltext.install_after_migrating, sender=self)
