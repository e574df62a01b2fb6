from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        from approvals.bell import ring_if_asked
        from kernel.signals import order_changed

        order_changed.connect(ring_if_asked)
