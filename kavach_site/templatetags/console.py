"""`kavach_site.console.common.display`, for templates."""

from django import template
from django.apps import apps

from kavach_site.console.common import display
from kernel.clock import format_duration

register = template.Library()
register.filter(display.badge)
register.filter(display.money)
register.filter(display.moment)
register.filter(display.state_badge)
register.filter(display.url_of)
register.filter("duration", format_duration)


@register.filter
def link(pk: object, model: str) -> str:
    """`order.agent_id|link:"kernel.Agent"`"""
    return display.link(apps.get_model(model), pk)
