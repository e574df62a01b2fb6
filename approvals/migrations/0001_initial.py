import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('kernel', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Lane',
            fields=[
                ('name', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('busy_until', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Said',
            fields=[
                ('key', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Webhook',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=200)),
                ('url', models.CharField(max_length=1000, verbose_name='address')),
                ('secret', models.CharField(max_length=100)),
                ('format', models.CharField(choices=[('json', 'JSON event'), ('slack', 'Slack-compatible text')], default='json', max_length=8)),
                ('topics', models.JSONField(default=list)),
                ('sandbox', models.BooleanField(default=False, help_text='Leave this off for a system that moves real money.', verbose_name='include the sandbox')),
                ('active', models.BooleanField(default=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('event', models.CharField(max_length=32)),
                ('lane', models.CharField(help_text="A webhook's id, or `mail`.", max_length=64)),
                ('to', models.CharField(help_text="A mail address, or a webhook's name.", max_length=254)),
                ('subject', models.TextField()),
                ('body', models.TextField()),
                ('status', models.CharField(choices=[('pending', 'Pending'), ('sent', 'Sent'), ('failed', 'Failed')], default='pending', max_length=8)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('error', models.TextField(blank=True, verbose_name='last error')),
                ('due_at', models.DateTimeField(help_text='The next attempt or, once there is none, the last.')),
                ('created_at', models.DateTimeField()),
                ('order', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='kernel.order')),
            ],
            options={
                'verbose_name_plural': 'deliveries',
                'indexes': [models.Index(fields=['status', 'lane', 'due_at'], name='delivery_due'), models.Index(fields=['created_at'], name='delivery_by_date')],
            },
        ),
    ]
