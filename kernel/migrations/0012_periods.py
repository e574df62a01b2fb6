import django.db.models.deletion
import django.db.models.expressions
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('kernel', '0011_price_lists'),
    ]

    operations = [
        migrations.CreateModel(
            name='Period',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('budget', models.BigIntegerField()),
                ('added', models.BigIntegerField(default=0, help_text='What owners have added to the budget.')),
                ('addition_token', models.TextField(blank=True, help_text='The latest, which states `added`.')),
                ('spent', models.BigIntegerField(default=0)),
                ('held', models.BigIntegerField(default=0)),
                ('first_day', models.DateField()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name='mandate',
            name='mandate_not_overspent',
        ),
        migrations.AddField(
            model_name='errand',
            name='reference',
            field=models.CharField(blank=True, help_text="The agent's word.", max_length=200),
        ),
        migrations.AddField(
            model_name='errand',
            name='requester',
            field=models.CharField(blank=True, help_text="The agent's word.", max_length=200),
        ),
        migrations.AddField(
            model_name='mandate',
            name='account',
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name='mandate',
            name='added',
            field=models.BigIntegerField(default=0, help_text='What owners have added to the budget.'),
        ),
        migrations.AddField(
            model_name='mandate',
            name='addition_token',
            field=models.TextField(blank=True, help_text='The latest, which states `added`.'),
        ),
        migrations.AddField(
            model_name='mandate',
            name='cost_centre',
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name='mandate',
            name='every',
            field=models.CharField(blank=True, help_text='How often the budget renews.', max_length=8),
        ),
        migrations.AddField(
            model_name='mandate',
            name='name',
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name='mandate',
            name='time_zone',
            field=models.CharField(blank=True, help_text='Of its periods.', max_length=64),
        ),
        migrations.AddField(
            model_name='order',
            name='period',
            field=models.DateField(help_text='If its mandate renews, the first day of the period that it counts in.', null=True),
        ),
        migrations.AddConstraint(
            model_name='mandate',
            constraint=models.CheckConstraint(condition=models.Q(('added__gte', 0), ('budget__gte', django.db.models.expressions.CombinedExpression(django.db.models.expressions.CombinedExpression(models.F('spent'), '+', models.F('held')), '-', models.F('added'))), ('budget__lte', django.db.models.expressions.CombinedExpression(models.Value(9007199254740991), '-', models.F('added'))), ('held__gte', 0), ('spent__gte', 0)), name='mandate_not_overspent'),
        ),
        migrations.AddField(
            model_name='period',
            name='mandate',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='periods', to='kernel.mandate'),
        ),
        migrations.AddConstraint(
            model_name='period',
            constraint=models.UniqueConstraint(fields=('mandate', 'first_day'), name='period_once'),
        ),
        migrations.AddConstraint(
            model_name='period',
            constraint=models.CheckConstraint(condition=models.Q(('added__gte', 0), ('budget__gte', django.db.models.expressions.CombinedExpression(django.db.models.expressions.CombinedExpression(models.F('spent'), '+', models.F('held')), '-', models.F('added'))), ('budget__lte', django.db.models.expressions.CombinedExpression(models.Value(9007199254740991), '-', models.F('added'))), ('held__gte', 0), ('spent__gte', 0)), name='period_not_overspent'),
        ),
    ]
