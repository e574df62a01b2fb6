"""An agent that runs short asks for more. It is a change request, which an owner makes theirs."""

import json

from django.db import transaction

from kernel import lookup
from kernel.access import Actor
from kernel.audit.covered import Act, effect_of
from kernel.errors import ConflictError, ForbiddenError
from kernel.formats.events import canonical
from kernel.models import Agent, ChangeRequest, Wallet
from kernel.orders.payable import everything_frozen
from kernel.services.calls import Call
from kernel.services.changes import change_ask
from kernel.services.mandates import allowance_to_raise, mandate_add_budget
from kernel.store import locks
from kernel.text import check_text


@transaction.atomic
def budget_request(*, agent: Agent, mandate_id: str, budget: int, reason: str) -> ChangeRequest:
    """`budget` is an addition, to this period alone. As many may wait as the agent's orders."""
    mandate = lookup.get(agent.mandates.all(), mandate_id)
    wallet = locks.lock(Wallet, mandate.wallet_id)
    if wallet.sandbox:
        raise ConflictError("sandbox_mandate", "Owners are not asked for play money.")
    if agent.frozen or wallet.frozen or everything_frozen():
        raise ForbiddenError("frozen", "Spending is frozen, so no more budget can be asked for.")
    first_day, _ = allowance_to_raise(mandate, budget)
    actor, asked = (
        Actor.agent(agent.id),
        {"amount": budget, "reason": check_text(reason, param="reason")},
    )
    data = json.loads(canonical({"period": first_day, **asked}))
    effect = effect_of(Act(f"mandate:{mandate.id}", "mandate.budget_added", actor.name, data))
    call = Call(mandate_add_budget, {"mandate_id": mandate.id, **asked})
    return change_ask(actor, call, [effect], limit=wallet.current_policy().limits.waiting_orders)


def budget_request_get(*, agent: Agent, request_id: str) -> ChangeRequest:
    own = ChangeRequest.objects.filter(asked_by=Actor.agent(agent.id).name)
    return lookup.get(own, request_id)
