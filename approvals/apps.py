from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        from approvals.broadcast import broadcast_if_escalated
        from approvals.notify.alerts import alert_on_new_payee
        from approvals.notify.erasing import forget_address
        from kernel.signals import address_erased, order_changed, payee_changed

        address_erased.connect(forget_address)
        order_changed.connect(broadcast_if_escalated)
        payee_changed.connect(alert_on_new_payee)
