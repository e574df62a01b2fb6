from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0001_initial'),
    ]

    operations = [
        migrations.AlterField(
            model_name='evaluation',
            name='scorecard',
            field=models.JSONField(help_text='An `agents.lab.evals.scorecard.Scorecard`.', null=True),
        ),
        migrations.AlterField(
            model_name='evaluation',
            name='spec',
            field=models.JSONField(help_text='An `agents.lab.evals.spec.Spec`.'),
        ),
    ]
