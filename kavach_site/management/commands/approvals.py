import sys
from typing import Annotated

import typer
from django.template.loader import render_to_string
from django_typer.management import command

from approvals.cards.card import Card
from approvals.cards.drawing import cards_of
from approvals.selectors import escalated_order
from approvals.shapes import request_json, request_view
from approvals.templatetags.inbox import goods
from approvals.wording import utc
from kavach_site.terminal import AsJson, AsUser, KavachCommand, filled_fields
from kavach_site.terminal.orders import order_parts
from kavach_site.terminal.output import TextConsole
from kernel.access import Role, require_person
from kernel.orders.answers import order_answer
from kernel.orders.waiting import waiting_orders
from kernel.text import check_text

OrderId = Annotated[str, typer.Argument(metavar="ORDER")]
Digest = Annotated[
    str | None, typer.Option(help="That of the terms you read, from `approvals list`.")
]


class Command(KavachCommand):
    help = "List, approve and deny the orders that wait for a person."

    @command(name="list")
    def list_waiting(self, as_json: AsJson = False) -> None:
        """List them, nearest deadline first."""
        cards = cards_of(waiting_orders())
        if as_json:
            self.report(list(map(request_json, cards)), as_json=True)
            return
        for card in cards:
            self.say(filled_fields(_brief(card)), "")
        self.say(f"{len(cards) or 'Nothing is'} waiting.")

    @command()
    def approve(
        self, order_id: OrderId, user: AsUser, digest: Digest = None, as_json: AsJson = False
    ) -> None:
        """Approve one. At a terminal, without --digest, it shows the terms and asks."""
        actor = self.actor(user)
        require_person(actor, Role.APPROVER)
        digest = self._read_and_confirm(order_id) if digest is None else digest
        card = Card(order_answer(actor=actor, order_id=order_id, approved=True, digest=digest))
        self._show(card, as_json)
        if card.order.final and not card.order.receipt:
            self.fail(f"The approval is recorded, but nothing was paid. {card.outcome.detail}")

    @command()
    def deny(
        self,
        order_id: OrderId,
        user: AsUser,
        reason: Annotated[str, typer.Option(metavar="TEXT", help="The agent receives it.")],
        digest: Digest = None,
        as_json: AsJson = False,
    ) -> None:
        """Deny one."""
        order = order_answer(
            actor=self.actor(user),
            order_id=order_id,
            approved=False,
            digest=digest,
            reason=check_text(reason, param="reason"),
        )
        self._show(Card(order), as_json)

    def _read_and_confirm(self, order_id: str) -> str:
        if not _at_a_terminal():
            raise typer.BadParameter("Give --digest, from `approvals list`, or use a terminal.")
        card = Card(escalated_order(order_id))
        if card.order.waiting:
            # On standard error, which leaves standard output to --json.
            terminal = TextConsole(sys.stderr)
            terminal.print(render_to_string("inbox/terms.txt", {"card": card, "order": card.order}))
            terminal.print(f"Approve {card.headline}? [y/N] ", end="")
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                self.fail("Nothing was approved.")
        return card.order.digest

    def _show(self, card: Card, as_json: bool) -> None:
        view = request_view(card)
        self.report(view.model_dump(mode="json"), *order_parts(view), as_json=as_json)


def _at_a_terminal() -> bool:
    return sys.stdin.isatty()


def _brief(card: Card) -> dict[str, object]:
    order, requirement = card.order, card.decision.ask
    return {
        "Order": f"{order.id}{' (sandbox)' * order.sandbox}",
        "Pay": card.headline,
        "For": goods(order),
        "Agent": order.agent_id,
        "Why": " ".join(reason.message for reason in card.reasons),
        "Approvals": requirement
        and f"{len(card.decision.approved_by)} of {requirement.needed} ({requirement.group})",
        "Warning": card.shortfall,
        "Answer by": order.deadline and utc(order.deadline),
        "Digest": order.digest,
    }
