from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        from approvals.broadcast import ring_if_asked
        from kernel.signals import order_changed

        order_changed.connect(ring_if_asked)
