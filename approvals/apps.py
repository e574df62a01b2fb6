from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        from approvals.broadcast import broadcast_if_escalated
        from kernel.signals import order_changed

        order_changed.connect(broadcast_if_escalated)
