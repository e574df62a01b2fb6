from agents.lab.sellers.cast import SELLERS
from kavach_site.terminal.command import AsJson
from kavach_site.terminal.output import table
from kavach_site.terminal.sandbox import Plain, SandboxCommand


class Command(SandboxCommand):
    help = "List the sandbox's sellers and the attack that each one tries."

    def handle(self, plain: Plain = False, as_json: AsJson = False) -> None:
        if plain:
            self.drop_styles()
        rows = (
            (each.id, each.name, each.attack, each.description, ", ".join(each.stopped_by) or None)
            for each in SELLERS.values()
        )
        self.report(
            [each.card().model_dump(mode="json") for each in SELLERS.values()],
            table(("Seller", "Name", "Attack", "What it does", "Stopped by"), rows),
            as_json=as_json,
        )
