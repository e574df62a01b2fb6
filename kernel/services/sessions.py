from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session

from kernel import clock


def sessions_end(user: User) -> None:
    """Sign a person out of every browser. Only a session's signed data says whose it is."""
    Session.objects.filter(expire_date__lte=clock.now()).delete()
    sessions = Session.objects.iterator()
    theirs = [each.pk for each in sessions if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()
