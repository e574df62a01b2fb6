"""The staff console: every admin page, the dashboard and its alarms."""
