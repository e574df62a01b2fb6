from celery import shared_task

from kernel.services.audit_watch import audit_watch, seal_watch


@shared_task(name="kernel.seal")
def seal() -> None:
    seal_watch()


@shared_task(name="kernel.audit")
def audit() -> None:
    audit_watch()
