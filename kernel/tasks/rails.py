from celery import shared_task

from kernel.rails.razorpay.reconcile import razorpay_sweep


@shared_task(name="kernel.ask_rails")
def ask_rails() -> None:
    razorpay_sweep()
