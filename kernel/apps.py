from django.apps import AppConfig
from django.db.models.signals import post_migrate


class KernelConfig(AppConfig):
    name = "kernel"

    def ready(self) -> None:
        from kernel.services.installation import installation_prepare

        post_migrate.connect(installation_prepare, sender=self)
