from django.apps import AppConfig
from django.db.models.signals import post_migrate

from marketplace.decimals import decimals_read_from


class KernelConfig(AppConfig):
    name = "kernel"

    def ready(self) -> None:
        from kernel.orders.rails import rail_register
        from kernel.rails.installed import ADAPTERS, PAYOUT_ADAPTERS
        from kernel.services.currencies import decimals_stored
        from kernel.services.installation import installation_prepare
        from kernel.services.lone_changes import lone_change_keep
        from kernel.signals import changed_alone

        decimals_read_from(decimals_stored)
        post_migrate.connect(installation_prepare, sender=self)
        changed_alone.connect(lone_change_keep)
        for adapter in (*ADAPTERS.values(), *PAYOUT_ADAPTERS):
            rail_register(adapter)
