import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('kernel', '0008_payouts'),
    ]

    operations = [
        migrations.AddField(
            model_name='mandate',
            name='ship_to_json',
            field=models.TextField(default='[]', help_text='The addresses that it allows.'),
        ),
        migrations.CreateModel(
            name='Address',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('text', models.TextField(blank=True, help_text='JSON with a random salt. Empty once erased.')),
                ('hash', models.CharField(help_text='Of the text.', max_length=43)),
                ('created_at', models.DateTimeField()),
                ('erased_at', models.DateTimeField(null=True)),
            ],
            options={
                'verbose_name_plural': 'addresses',
                'ordering': ['id'],
                'constraints': [models.CheckConstraint(condition=models.Q(models.Q(('erased_at__isnull', False), ('text', '')), models.Q(('erased_at', None), ('text__gt', '')), _connector='OR'), name='erased_address_is_empty')],
            },
        ),
        migrations.AddField(
            model_name='errand',
            name='ship_to',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='kernel.address'),
        ),
        migrations.AddField(
            model_name='order',
            name='ship_to',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='kernel.address'),
        ),
    ]
