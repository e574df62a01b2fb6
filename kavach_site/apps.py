from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "kavach_site"
    verbose_name = "Kavach"

    def ready(self) -> None:
        from agents.lab.install import lab_install

        # Binds every `shared_task` to Kavach's Celery app.
        import_module("kavach_site.celery")
        import_module("kavach_site.operations.checks")

        lab_install()
