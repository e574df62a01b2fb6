from kavach_site.management.commands import freeze


class Command(freeze.Command):
    help = "Lift a freeze. Orders that it refused stay refused."
    frozen = False
