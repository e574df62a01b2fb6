"""Orders that people were asked about get their tier, which version 1 chose by the total alone."""

import json

from django.conf import settings
from django.db import migrations, models


def fill_tiers(apps, schema_editor):
    for wallet in apps.get_model("kernel", "Wallet").objects.all():
        policy = json.loads(wallet.policies.get(revision=wallet.policy_revision).document)
        lowest, *higher = (tier["above"] for tier in policy["review"]["tiers"])
        asked = wallet.orders.filter(digest__gt="")
        asked.update(tier=lowest)
        for above in higher:
            asked.filter(total__gt=above).update(tier=above)


class Migration(migrations.Migration):

    dependencies = [
        ('kernel', '0004_currency'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name='answer',
            name='one_answer_each',
        ),
        migrations.AddField(
            model_name='order',
            name='tier',
            field=models.BigIntegerField(help_text='Where the tier that was asked starts.', null=True),
        ),
        migrations.AddConstraint(
            model_name='answer',
            constraint=models.UniqueConstraint(fields=('order', 'user', 'digest'), name='one_answer_to_terms'),
        ),
        migrations.RunPython(fill_tiers, migrations.RunPython.noop),
    ]
