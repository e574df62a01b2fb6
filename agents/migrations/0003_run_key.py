from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0002_eval_help_text'),
        ('kernel', '0003_wallet_rules_off'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='key_hash',
            field=models.CharField(blank=True, help_text='Of the API key that started it, if one did.', max_length=64),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['agent', 'created_at'], name='run_by_agent'),
        ),
    ]
