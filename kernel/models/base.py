from django.db import models


class AppendOnly(models.Model):
    """A table whose rows can never be changed or deleted: `kernel.store.triggers` sees to it."""

    class Meta:
        abstract = True
