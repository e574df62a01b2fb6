"""The parts of the console that draw on every layer: the site, its dashboard and its alarms."""
