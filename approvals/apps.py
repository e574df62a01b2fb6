from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        from approvals.broadcast import broadcast_if_escalated
        from approvals.notify import changes
        from approvals.notify.alerts import alert_on_new_payee
        from approvals.notify.erasing import forget_address
        from kernel.signals import (
            address_erased,
            change_moved,
            changed_alone,
            order_changed,
            owner_removed,
            payee_changed,
        )

        address_erased.connect(forget_address)
        order_changed.connect(broadcast_if_escalated)
        payee_changed.connect(alert_on_new_payee)
        changed_alone.connect(changes.alert_on_change_alone)
        change_moved.connect(changes.alert_on_change_moved)
        owner_removed.connect(changes.alert_on_owner_removed)
