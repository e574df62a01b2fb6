from approvals.models import Delivery, Webhook
from kernel.models import Address


def forget_address(address: Address, **_: object) -> None:
    """Mail and purchase orders spell an address out. Webhooks name only its id."""
    copies = Delivery.objects.filter(order__ship_to=address).exclude(
        lane__in=Webhook.objects.values("id")
    )
    copies.withdraw()
    copies.update(body=f"This text was erased with address {address.id}.")
