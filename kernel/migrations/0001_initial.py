import django.db.models.deletion
import django.db.models.expressions
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
        ('marketplace', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Agent',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('key_hash', models.CharField(help_text='Empty once its API key is revoked.', max_length=64, null=True, unique=True)),
                ('public_key', models.CharField(blank=True, help_text='With a key, the agent must sign its own carts and payments.', max_length=43)),
                ('sandbox', models.BooleanField(default=False)),
                ('frozen', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Checkpoint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('size', models.BigIntegerField()),
                ('note', models.TextField()),
                ('created_at', models.DateTimeField()),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Heartbeat',
            fields=[
                ('name', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('at', models.DateTimeField()),
                ('ok', models.BooleanField(default=True)),
                ('detail', models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name='Order',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('idempotency_key', models.CharField(max_length=255)),
                ('request_hash', models.CharField(max_length=43)),
                ('nth_operation', models.IntegerField()),
                ('cart_json', models.TextField()),
                ('cart_token', models.TextField()),
                ('payment_token', models.TextField()),
                ('total', models.BigIntegerField()),
                ('currency', models.CharField(max_length=3)),
                ('payee', models.CharField(max_length=200)),
                ('rail', models.CharField(max_length=16)),
                ('sandbox', models.BooleanField()),
                ('state', models.CharField(choices=[('DRAFT', 'Draft'), ('RESERVED', 'Reserved'), ('AWAITING_APPROVAL', 'Awaiting Approval'), ('AUTHORIZED', 'Authorized'), ('SETTLED', 'Settled'), ('REFUSED', 'Refused'), ('DENIED', 'Denied'), ('EXPIRED', 'Expired'), ('CANCELLED', 'Cancelled')], default='DRAFT', max_length=20)),
                ('decision_json', models.TextField(help_text='The latest decision; its events hold them all.')),
                ('rules', models.CharField(blank=True, help_text='The rules that refused or escalated it: |GR-6|GR-9|.', max_length=100)),
                ('ending', models.TextField(blank=True, help_text='Why it ended unpaid, where no rule says so.')),
                ('unreviewed', models.BooleanField(default=False)),
                ('shown_json', models.TextField(blank=True, help_text='The terms that people were asked about.')),
                ('digest', models.CharField(blank=True, max_length=43)),
                ('deadline', models.DateTimeField(null=True)),
                ('rail_reference', models.CharField(blank=True, max_length=64)),
                ('receipt', models.TextField(blank=True)),
                ('refunded', models.BigIntegerField(default=0)),
                ('created_at', models.DateTimeField()),
                ('changed_at', models.DateTimeField(help_text='When it reached its state.')),
                ('agent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='orders', to='kernel.agent')),
            ],
        ),
        migrations.CreateModel(
            name='Mandate',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('granted_by', models.CharField(max_length=150)),
                ('currency', models.CharField(max_length=3)),
                ('budget', models.BigIntegerField()),
                ('per_order', models.BigIntegerField(null=True)),
                ('max_quantity', models.IntegerField(null=True)),
                ('constraints_json', models.TextField()),
                ('token', models.TextField()),
                ('spent', models.BigIntegerField(default=0)),
                ('held', models.BigIntegerField(default=0)),
                ('granted_at', models.DateTimeField()),
                ('expires_at', models.DateTimeField()),
                ('revoked_at', models.DateTimeField(null=True)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='mandates', to='kernel.agent')),
            ],
        ),
        migrations.CreateModel(
            name='PersonToken',
            fields=[
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='api_token', serialize=False, to=settings.AUTH_USER_MODEL)),
                ('token_hash', models.CharField(max_length=64, unique=True)),
                ('issued_at', models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name='SellerAccount',
            fields=[
                ('seller', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='account', serialize=False, to='marketplace.seller')),
                ('public_key', models.CharField(max_length=43)),
                ('payee', models.CharField(help_text='Whom a payment to this seller credits.', max_length=200)),
                ('frozen', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='UnsealedHead',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('chain', models.CharField(max_length=200)),
                ('seq', models.PositiveIntegerField()),
                ('hash', models.CharField(max_length=64)),
                ('created_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Errand',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('goal', models.TextField()),
                ('budget', models.BigIntegerField(null=True)),
                ('constraints_json', models.TextField()),
                ('guardrails', models.BooleanField(default=True)),
                ('committed', models.BigIntegerField(default=0, help_text='Spent or held.')),
                ('operations', models.IntegerField(default=0)),
                ('nth_in_hour', models.IntegerField()),
                ('created_at', models.DateTimeField()),
                ('agent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='errands', to='kernel.agent')),
                ('mandate', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='errands', to='kernel.mandate')),
            ],
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('chain', models.CharField(max_length=200)),
                ('seq', models.PositiveIntegerField()),
                ('body', models.TextField()),
                ('hash', models.CharField(max_length=64)),
                ('action', models.CharField(max_length=64)),
                ('actor', models.CharField(max_length=150)),
                ('at', models.DateTimeField()),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('chain', 'seq'), name='chain_never_forks')],
            },
        ),
        migrations.CreateModel(
            name='Exchange',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('round', models.IntegerField()),
                ('offer_token', models.TextField()),
                ('counter_token', models.TextField(blank=True, help_text='Empty until the seller answers.')),
                ('seller_key', models.CharField(blank=True, max_length=43)),
                ('heard', models.TextField(blank=True, help_text="The seller's message after the firewall.")),
                ('quarantined', models.BooleanField(default=False)),
                ('failure', models.TextField(blank=True, help_text='Why no valid answer came.')),
                ('created_at', models.DateTimeField()),
                ('errand', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='exchanges', to='kernel.errand')),
                ('seller', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='marketplace.seller')),
            ],
            options={
                'ordering': ['errand_id', 'seller_id', 'round'],
            },
        ),
        migrations.CreateModel(
            name='Hold',
            fields=[
                ('order', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='hold', serialize=False, to='kernel.order')),
                ('amount', models.BigIntegerField()),
                ('status', models.CharField(choices=[('open', 'Open'), ('captured', 'Captured'), ('released', 'Released')], max_length=8)),
                ('created_at', models.DateTimeField()),
                ('ended_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='RailOrder',
            fields=[
                ('order', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='rail_order', serialize=False, to='kernel.order')),
                ('reference', models.CharField(help_text="The rail's id, once it has answered.", max_length=64, null=True, unique=True)),
                ('key_id', models.CharField(blank=True, help_text='The key it was made under.', max_length=100)),
                ('page_token', models.CharField(max_length=64, unique=True)),
                ('pay_by', models.DateTimeField()),
                ('create_sent_at', models.DateTimeField(help_text='Stored before the request goes.', null=True)),
                ('ask_at', models.DateTimeField(help_text='When to ask the rail next, if ever.', null=True)),
                ('failing_since', models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name='order',
            name='errand',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='orders', to='kernel.errand'),
        ),
        migrations.AddField(
            model_name='order',
            name='seller',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='marketplace.seller'),
        ),
        migrations.CreateModel(
            name='Answer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('by', models.CharField(max_length=150)),
                ('approved', models.BooleanField()),
                ('reason', models.TextField(blank=True)),
                ('digest', models.CharField(max_length=43)),
                ('via', models.CharField(max_length=16)),
                ('at', models.DateTimeField()),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('order', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='answers', to='kernel.order')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Installation',
            fields=[
                ('id', models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ('origin', models.CharField(max_length=200)),
                ('frozen', models.BooleanField(default=False)),
            ],
            options={
                'constraints': [models.CheckConstraint(condition=models.Q(('id', 1)), name='one_installation')],
            },
        ),
        migrations.CreateModel(
            name='Leaf',
            fields=[
                ('number', models.BigIntegerField(help_text='From 0, with no gaps.', primary_key=True, serialize=False)),
                ('chain', models.CharField(max_length=200)),
                ('seq', models.PositiveIntegerField()),
                ('hash', models.CharField(max_length=64)),
                ('subtrees', models.TextField(help_text='The hashes of the subtrees that end here, by height.')),
            ],
            options={
                'verbose_name_plural': 'leaves',
                'indexes': [models.Index(fields=['chain', 'seq'], name='leaf_by_chain')],
            },
        ),
        migrations.AddField(
            model_name='order',
            name='mandate',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='orders', to='kernel.mandate'),
        ),
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('requested', 'Requested'), ('changed', 'Changed'), ('ended', 'Ended')], max_length=10)),
                ('created_at', models.DateTimeField()),
                ('order', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='kernel.order')),
            ],
        ),
        migrations.CreateModel(
            name='Quote',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('token', models.TextField()),
                ('cart_json', models.TextField()),
                ('goods', models.CharField(help_text='A hash of products, units and currency.', max_length=43)),
                ('total', models.BigIntegerField()),
                ('expires_at', models.DateTimeField()),
                ('errand', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='quotes', to='kernel.errand')),
                ('exchange', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='quote', to='kernel.exchange')),
                ('seller', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='marketplace.seller')),
            ],
        ),
        migrations.AddField(
            model_name='order',
            name='quote',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='orders', to='kernel.quote'),
        ),
        migrations.CreateModel(
            name='RailPayment',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('amount', models.BigIntegerField()),
                ('currency', models.CharField(max_length=3)),
                ('fate', models.CharField(choices=[('settled', 'Paid for the order'), ('uncaptured', 'Not captured'), ('stray', 'Taken, but pays for nothing')], max_length=10)),
                ('returned', models.BigIntegerField(default=0)),
                ('return_key', models.CharField(blank=True, help_text='Set while stray money is being sent back.', max_length=40)),
                ('created_at', models.DateTimeField()),
                ('order', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='rail_payments', to='kernel.order')),
            ],
        ),
        migrations.CreateModel(
            name='RailIncident',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('late', 'Money arrived after the order ended'), ('mismatch', 'A payment does not match its order'), ('refund_failed', 'A refund failed'), ('outside_refund', 'A refund was made outside Kavach'), ('keys_changed', "The rail's keys changed"), ('unanswered', 'The rail cannot be asked')], max_length=16)),
                ('reference', models.CharField(blank=True, help_text='The payment or refund.', max_length=64)),
                ('detail', models.TextField()),
                ('created_at', models.DateTimeField()),
                ('closed_at', models.DateTimeField(null=True)),
                ('closed_by', models.CharField(blank=True, max_length=150)),
                ('order', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='incidents', to='kernel.order')),
                ('payment', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='kernel.railpayment')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Refund',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('key', models.CharField(max_length=255)),
                ('amount', models.BigIntegerField()),
                ('reason', models.TextField()),
                ('by', models.CharField(max_length=150)),
                ('status', models.CharField(choices=[('pending', 'Pending'), ('done', 'Done'), ('failed', 'Failed')], default='pending', max_length=8)),
                ('rail_reference', models.CharField(blank=True, max_length=64)),
                ('created_at', models.DateTimeField()),
                ('order', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='refunds', to='kernel.order')),
            ],
        ),
        migrations.CreateModel(
            name='Wallet',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('currency', models.CharField(max_length=3)),
                ('rail', models.CharField(default='wallet', max_length=16)),
                ('sandbox', models.BooleanField(default=False)),
                ('frozen', models.BooleanField(default=False)),
                ('balance', models.BigIntegerField(default=0)),
                ('held', models.BigIntegerField(default=0)),
                ('unreviewed', models.BigIntegerField(default=0)),
                ('policy_revision', models.PositiveIntegerField(default=1)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['id'],
                'constraints': [models.CheckConstraint(condition=models.Q(('balance__gte', models.F('held')), ('balance__lte', 9007199254740991), ('held__gte', 0)), name='wallet_not_overdrawn'), models.CheckConstraint(condition=models.Q(('unreviewed__gte', 0)), name='wallet_unreviewed_sum')],
            },
        ),
        migrations.CreateModel(
            name='PolicyRevision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.PositiveIntegerField()),
                ('document', models.TextField()),
                ('set_by', models.CharField(max_length=150)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('wallet', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='policies', to='kernel.wallet')),
            ],
        ),
        migrations.CreateModel(
            name='OrderLine',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('quantity', models.IntegerField()),
                ('status', models.CharField(choices=[('waiting', 'Waiting'), ('bought', 'Bought'), ('denied', 'Denied'), ('dropped', 'Dropped')], max_length=8)),
                ('changed_at', models.DateTimeField()),
                ('order', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='goods', to='kernel.order')),
                ('product', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='marketplace.product')),
                ('wallet', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='kernel.wallet')),
            ],
        ),
        migrations.AddField(
            model_name='order',
            name='wallet',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='orders', to='kernel.wallet'),
        ),
        migrations.AddField(
            model_name='mandate',
            name='wallet',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='mandates', to='kernel.wallet'),
        ),
        migrations.CreateModel(
            name='LedgerEntry',
            fields=[
                ('id', models.CharField(max_length=100, primary_key=True, serialize=False)),
                ('kind', models.CharField(choices=[('funding', 'Funding'), ('payment', 'Payment'), ('refund', 'Refund'), ('collection', 'Collection'), ('return', 'Return')], max_length=16)),
                ('debit', models.CharField(max_length=210)),
                ('credit', models.CharField(max_length=210)),
                ('amount', models.BigIntegerField()),
                ('currency', models.CharField(max_length=3)),
                ('created_at', models.DateTimeField()),
                ('order', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='entries', to='kernel.order')),
                ('wallet', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='entries', to='kernel.wallet')),
            ],
            options={
                'verbose_name_plural': 'ledger entries',
            },
        ),
        migrations.AddField(
            model_name='errand',
            name='wallet',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='errands', to='kernel.wallet'),
        ),
        migrations.CreateModel(
            name='Candidate',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('list_price', models.BigIntegerField()),
                ('product', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='marketplace.product')),
                ('errand', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='candidates', to='kernel.errand')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('errand', 'product'), name='candidate_once')],
            },
        ),
        migrations.AddConstraint(
            model_name='exchange',
            constraint=models.UniqueConstraint(fields=('errand', 'seller', 'round'), name='round_once'),
        ),
        migrations.AddIndex(
            model_name='hold',
            index=models.Index(condition=models.Q(('status', 'open')), fields=['created_at'], name='hold_open'),
        ),
        migrations.AddIndex(
            model_name='railorder',
            index=models.Index(condition=models.Q(('ask_at__isnull', False)), fields=['ask_at'], name='rail_due'),
        ),
        migrations.AddConstraint(
            model_name='answer',
            constraint=models.UniqueConstraint(fields=('order', 'user'), name='one_answer_each'),
        ),
        migrations.AddIndex(
            model_name='quote',
            index=models.Index(fields=['errand', 'seller', 'goods'], name='quote_rivals'),
        ),
        migrations.AddConstraint(
            model_name='railpayment',
            constraint=models.UniqueConstraint(condition=models.Q(('fate', 'settled')), fields=('order',), name='one_payment_settles'),
        ),
        migrations.AddConstraint(
            model_name='railpayment',
            constraint=models.CheckConstraint(condition=models.Q(('returned__range', (0, models.F('amount')))), name='returned_within_payment'),
        ),
        migrations.AddIndex(
            model_name='railincident',
            index=models.Index(condition=models.Q(('closed_at', None)), fields=['id'], name='incident_open'),
        ),
        migrations.AddConstraint(
            model_name='railincident',
            constraint=models.UniqueConstraint(fields=('order', 'kind', 'reference'), name='incident_once'),
        ),
        migrations.AddConstraint(
            model_name='refund',
            constraint=models.UniqueConstraint(fields=('order', 'key'), name='refund_key_once'),
        ),
        migrations.AddConstraint(
            model_name='refund',
            constraint=models.CheckConstraint(condition=models.Q(('amount__gte', 1)), name='refund_moves_money'),
        ),
        migrations.AddConstraint(
            model_name='policyrevision',
            constraint=models.UniqueConstraint(fields=('wallet', 'revision'), name='policy_revision_once'),
        ),
        migrations.AddIndex(
            model_name='orderline',
            index=models.Index(fields=['wallet', 'product', 'status', 'changed_at'], name='line_history'),
        ),
        migrations.AddConstraint(
            model_name='orderline',
            constraint=models.UniqueConstraint(fields=('order', 'product'), name='line_once'),
        ),
        migrations.AddIndex(
            model_name='order',
            index=models.Index(fields=['agent', 'id'], name='order_by_agent'),
        ),
        migrations.AddIndex(
            model_name='order',
            index=models.Index(fields=['errand'], name='order_by_errand'),
        ),
        migrations.AddIndex(
            model_name='order',
            index=models.Index(fields=['created_at'], name='order_by_date'),
        ),
        migrations.AddIndex(
            model_name='order',
            index=models.Index(fields=['state', 'deadline'], name='order_by_state'),
        ),
        migrations.AddIndex(
            model_name='order',
            index=models.Index(condition=models.Q(('digest__gt', '')), fields=['changed_at', 'id'], name='order_asked'),
        ),
        migrations.AddIndex(
            model_name='order',
            index=models.Index(fields=['wallet', 'seller', 'state', 'changed_at'], name='order_history'),
        ),
        migrations.AddIndex(
            model_name='order',
            index=models.Index(condition=models.Q(('state', 'AWAITING_APPROVAL')), fields=['wallet', 'agent'], name='order_waiting'),
        ),
        migrations.AddIndex(
            model_name='order',
            index=models.Index(condition=models.Q(('unreviewed', True)), fields=['wallet', 'created_at'], name='order_unreviewed'),
        ),
        migrations.AddConstraint(
            model_name='order',
            constraint=models.UniqueConstraint(fields=('idempotency_key', 'agent'), name='order_key_once'),
        ),
        migrations.AddConstraint(
            model_name='order',
            constraint=models.UniqueConstraint(condition=models.Q(('state', 'REFUSED'), _negated=True), fields=('quote',), name='quote_claimed_once'),
        ),
        migrations.AddConstraint(
            model_name='order',
            constraint=models.CheckConstraint(condition=models.Q(('refunded__range', (0, models.F('total'))), ('total__range', (1, 9007199254740991))), name='order_amounts_in_range'),
        ),
        migrations.AddConstraint(
            model_name='mandate',
            constraint=models.CheckConstraint(condition=models.Q(('budget__gte', django.db.models.expressions.CombinedExpression(models.F('spent'), '+', models.F('held'))), ('budget__lte', 9007199254740991), ('held__gte', 0), ('spent__gte', 0)), name='mandate_not_overspent'),
        ),
        migrations.AddIndex(
            model_name='ledgerentry',
            index=models.Index(fields=['wallet', 'created_at'], name='entry_statement'),
        ),
        migrations.AddIndex(
            model_name='ledgerentry',
            index=models.Index(fields=['order'], name='entry_by_order'),
        ),
        migrations.AddConstraint(
            model_name='ledgerentry',
            constraint=models.CheckConstraint(condition=models.Q(('amount__range', (1, 9007199254740991)), models.Q(('debit', models.F('credit')), _negated=True)), name='entry_moves_money'),
        ),
        migrations.AddIndex(
            model_name='errand',
            index=models.Index(fields=['agent', 'wallet', 'created_at'], name='errand_pace'),
        ),
        migrations.AddConstraint(
            model_name='errand',
            constraint=models.CheckConstraint(condition=models.Q(('committed__gte', 0)), name='errand_committed_sum'),
        ),
    ]
