import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('kernel', '0001_initial'),
        ('marketplace', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Evaluation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('wallet', models.CharField(blank=True, help_text='Empty for the default policy.', max_length=64)),
                ('spec', models.JSONField(help_text='An `agents.evals.spec.Spec`.')),
                ('slot', models.DateTimeField(help_text='When the schedule had it due.', null=True)),
                ('started_by', models.CharField(max_length=150)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('passed', 'Passed'), ('failed', 'Failed')], default='queued', max_length=8)),
                ('percent', models.SmallIntegerField(default=0)),
                ('summary', models.TextField(blank=True)),
                ('scorecard', models.JSONField(help_text='An `agents.evals.scorecard.Scorecard`.', null=True)),
                ('created_at', models.DateTimeField()),
                ('heard_at', models.DateTimeField(help_text='When it was last queued, or made progress.')),
                ('finished_at', models.DateTimeField(null=True)),
            ],
            options={
                'verbose_name': 'eval',
                'constraints': [models.UniqueConstraint(fields=('wallet', 'slot'), name='eval_once_a_slot')],
            },
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('lease', models.CharField(blank=True, help_text='Empty while nobody holds it.', max_length=32)),
                ('due_at', models.DateTimeField(help_text='When the sweep should next see to it.')),
                ('attempts', models.IntegerField(default=0, help_text='Times taken up and not put down.')),
                ('done', models.BooleanField(default=False)),
                ('usage', models.JSONField(default=dict, help_text='What it has used of a model.')),
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('idempotency_key', models.CharField(max_length=255)),
                ('request_hash', models.CharField(max_length=43)),
                ('plan', models.JSONField(help_text='What was asked for: an `agents.runs.plan.Plan`.')),
                ('brief', models.JSONField(help_text="The buyer's reading of the goal.", null=True)),
                ('ceiling', models.BigIntegerField(null=True)),
                ('order_request', models.JSONField(help_text='Stored before it is submitted.', null=True)),
                ('exit', models.CharField(blank=True, max_length=16)),
                ('opening', models.JSONField(default=list)),
                ('closing', models.JSONField(default=list)),
                ('created_at', models.DateTimeField()),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='kernel.agent')),
                ('errand', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='run', to='kernel.errand')),
                ('mandate', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='kernel.mandate')),
                ('order', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='run', to='kernel.order')),
            ],
        ),
        migrations.CreateModel(
            name='Visit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('lease', models.CharField(blank=True, help_text='Empty while nobody holds it.', max_length=32)),
                ('due_at', models.DateTimeField(help_text='When the sweep should next see to it.')),
                ('attempts', models.IntegerField(default=0, help_text='Times taken up and not put down.')),
                ('done', models.BooleanField(default=False)),
                ('usage', models.JSONField(default=dict, help_text='What it has used of a model.')),
                ('position', models.IntegerField()),
                ('notes', models.JSONField(default=dict, help_text='An `agents.runs.notes.Notes`.')),
                ('story', models.JSONField(default=list)),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='visits', to='agents.run')),
                ('seller', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='marketplace.seller')),
            ],
            options={
                'ordering': ['position'],
            },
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
