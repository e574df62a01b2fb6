import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('agents', '0001_initial'),
        ('kernel', '0001_initial'),
        ('marketplace', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='agent',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='kernel.agent'),
        ),
        migrations.AddField(
            model_name='run',
            name='errand',
            field=models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='run', to='kernel.errand'),
        ),
        migrations.AddField(
            model_name='run',
            name='mandate',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='kernel.mandate'),
        ),
        migrations.AddField(
            model_name='run',
            name='order',
            field=models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='run', to='kernel.order'),
        ),
        migrations.AddField(
            model_name='visit',
            name='run',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='visits', to='agents.run'),
        ),
        migrations.AddField(
            model_name='visit',
            name='seller',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='marketplace.seller'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('done', False)), fields=['due_at'], name='run_unfinished'),
        ),
        migrations.AddConstraint(
            model_name='run',
            constraint=models.UniqueConstraint(fields=('idempotency_key', 'agent'), name='run_key_once'),
        ),
        migrations.AddConstraint(
            model_name='visit',
            constraint=models.UniqueConstraint(fields=('run', 'position'), name='visit_once'),
        ),
    ]
