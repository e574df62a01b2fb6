import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Seller',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=200)),
                ('sandbox', models.BooleanField(default=False)),
                ('endpoint', models.URLField(blank=True, help_text="The address of the seller's own service. Empty for a seller that Kavach hosts.", max_length=500)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Product',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('source_key', models.CharField(help_text='What identifies this product from one import to the next.', max_length=200)),
                ('sku', models.CharField(blank=True, max_length=200, verbose_name='SKU')),
                ('title', models.CharField(max_length=500)),
                ('description', models.TextField(blank=True)),
                ('category', models.CharField(blank=True, max_length=200)),
                ('attributes', models.JSONField(blank=True, default=dict)),
                ('category_checked', models.BooleanField(default=False)),
                ('checked_attributes', models.JSONField(blank=True, default=list, help_text='Names of the attributes that staff have checked.')),
                ('price', models.BigIntegerField()),
                ('floor_price', models.BigIntegerField(blank=True, help_text='How low a hosted seller may go. Buyers never see it.', null=True)),
                ('currency', models.CharField(max_length=3)),
                ('stock', models.IntegerField(blank=True, help_text='Empty where it is not tracked.', null=True)),
                ('reserved', models.BigIntegerField(default=0, help_text='Units set aside for open orders.')),
                ('listed', models.BooleanField(default=True, help_text='Only listed products can be bought.')),
                ('seller', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='products', to='marketplace.seller')),
            ],
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rating', models.PositiveSmallIntegerField()),
                ('text', models.TextField()),
                ('verified', models.BooleanField(default=False, help_text='Written by someone who bought it.')),
                ('product', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='marketplace.product')),
            ],
            options={
                'constraints': [models.CheckConstraint(condition=models.Q(('rating__range', (1, 5))), name='review_one_to_five')],
            },
        ),
        migrations.AddConstraint(
            model_name='product',
            constraint=models.UniqueConstraint(fields=('seller', 'source_key'), name='product_once_per_seller'),
        ),
        migrations.AddConstraint(
            model_name='product',
            constraint=models.CheckConstraint(condition=models.Q(('price__range', (1, 9007199254740991))), name='product_price_in_range'),
        ),
        migrations.AddConstraint(
            model_name='product',
            constraint=models.CheckConstraint(condition=models.Q(('floor_price', None), models.Q(('floor_price__gte', 1), ('floor_price__lte', models.F('price'))), _connector='OR'), name='product_floor_within_price'),
        ),
        migrations.AddConstraint(
            model_name='product',
            constraint=models.CheckConstraint(condition=models.Q(('reserved__gte', 0), models.Q(('stock', None), ('stock__gte', models.F('reserved')), _connector='OR')), name='product_not_oversold'),
        ),
    ]
