from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand
from kernel.access import user_named
from kernel.services.agents import agent_add, agent_revoke_key, agent_rotate_key
from kernel.services.connections import agent_assign, agent_unassign

AgentId = Annotated[str, typer.Argument(metavar="ID")]


class Command(KavachCommand):
    help = "Add agents, assign them to people, and rotate or revoke their API keys."

    @command()
    def add(
        self,
        agent_id: AgentId,
        user: AsUser,
        public_key: Annotated[
            str | None,
            typer.Option(metavar="KEY", help="Its Ed25519 key, if it signs its own orders."),
        ] = None,
        sandbox: Annotated[
            bool, typer.Option("--sandbox", help="It may use the sandbox, and no live wallet.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Add an agent. It can spend nothing until it has a mandate."""
        _, api_key = agent_add(
            actor=self.actor(user), agent_id=agent_id, public_key=public_key, sandbox=sandbox
        )
        self._show(agent_id, api_key, as_json)

    @command()
    def rotate(self, agent_id: AgentId, user: AsUser, as_json: AsJson = False) -> None:
        """Replace its API key. The old one stops working at once."""
        self._show(agent_id, agent_rotate_key(actor=self.actor(user), agent_id=agent_id), as_json)

    @command()
    def revoke(self, agent_id: AgentId, user: AsUser, as_json: AsJson = False) -> None:
        """Leave it with no API key until the next rotation."""
        agent_revoke_key(actor=self.actor(user), agent_id=agent_id)
        sentence = f"The API key of {agent_id} no longer works."
        self.report({"id": agent_id, "api_key": None}, sentence, as_json=as_json)

    @command()
    def assign(
        self,
        agent_id: AgentId,
        name: Annotated[str, typer.Option("--to", metavar="NAME")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Let a person connect chat apps to it."""
        agent_assign(actor=self.actor(user), agent_id=agent_id, user=user_named(name))
        sentence = f"{name} can now connect chat apps to {agent_id}."
        self.report({"id": agent_id, "person": name, "assigned": True}, sentence, as_json=as_json)

    @command()
    def unassign(
        self,
        agent_id: AgentId,
        name: Annotated[str, typer.Option("--from", metavar="NAME")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Take it from a person. The apps that they connected stop working at once."""
        agent_unassign(actor=self.actor(user), agent_id=agent_id, user=user_named(name))
        sentence = f"{name} no longer has {agent_id}."
        self.report({"id": agent_id, "person": name, "assigned": False}, sentence, as_json=as_json)

    def _show(self, agent_id: str, api_key: str, as_json: bool) -> None:
        sentence = f"API key of {agent_id}, shown once: {api_key}"
        self.report({"id": agent_id, "api_key": api_key}, sentence, as_json=as_json)
