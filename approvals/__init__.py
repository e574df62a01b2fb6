"""Reaching people: the inbox, the approvers' API, mail and webhooks."""
