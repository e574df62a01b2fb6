"""The least that a checkout could cost: its signatures, and eight statements on the raw driver.

There is no Django, parsing or rule here, and the rows are narrow. Durability is the kernel's.
"""

import random
import secrets
import sqlite3
import time
from hashlib import sha256
from typing import Any

import psycopg
from django.conf import settings
from nacl.signing import SigningKey

from benchmarks.speed.figures import expect

_ROWS, _SELLERS, _EVENTS, _TOKEN_BYTES = 2_000, 200, 6, 400
_SCHEMA = """
    CREATE TABLE floor_seller (id INT PRIMARY KEY);
    CREATE TABLE floor_wallet (id INT PRIMARY KEY, balance BIGINT, held BIGINT);
    CREATE TABLE floor_product (
        id INT PRIMARY KEY, seller INT REFERENCES floor_seller, price BIGINT, stock INT);
    CREATE TABLE floor_order (
        id TEXT PRIMARY KEY, wallet INT REFERENCES floor_wallet,
        product INT REFERENCES floor_product, total BIGINT, state TEXT, at BIGINT);
    CREATE INDEX floor_order_by_wallet ON floor_order (wallet);
    CREATE TABLE floor_hold (
        order_id TEXT PRIMARY KEY REFERENCES floor_order, amount BIGINT, state TEXT);
    CREATE TABLE floor_entry (order_id TEXT REFERENCES floor_order, account TEXT, amount BIGINT);
    CREATE INDEX floor_entry_by_order ON floor_entry (order_id);
    CREATE TABLE floor_event (chain TEXT, seq INT, body TEXT, hash TEXT, UNIQUE (chain, seq));
    CREATE TABLE floor_outbox (chain TEXT, seq INT, hash TEXT)"""


class Floor:
    _cursor: Any  # of either driver

    def __init__(self) -> None:
        self._connect()
        self._key = SigningKey.generate()
        self._tokens = [self._key.sign(secrets.token_bytes(_TOKEN_BYTES)) for _ in range(4)]
        self._chance = random.Random(0)
        self._run(self._begin)
        for statement in _SCHEMA.split(";"):
            self._run(statement)
        for n in range(_SELLERS):
            self._run("INSERT INTO floor_seller VALUES (?)", n)
        for n in range(_ROWS):
            self._run("INSERT INTO floor_wallet VALUES (?, 1000000000, 0)", n)
            self._run("INSERT INTO floor_product VALUES (?, ?, 1000, 1000000)", n, n % _SELLERS)
        self._run("COMMIT")

    def checkout(self) -> None:
        for token in self._tokens:
            self._key.verify_key.verify(token)
        wallet, product = self._chance.randrange(_ROWS), self._chance.randrange(_ROWS)
        now = time.time_ns() // 1_000
        order, run = f"ord_{now}", self._run
        run(self._begin)
        seller, total = run(
            "SELECT seller, price FROM floor_product WHERE id = ?", product
        ).fetchone()
        debit = "UPDATE floor_wallet SET balance = balance - ? WHERE id = ? AND balance - held >= ?"
        expect(run(debit, total, wallet, total).rowcount, "The floor's wallet is empty.")
        row = order, wallet, product, total, now
        run("INSERT INTO floor_order VALUES (?, ?, ?, ?, 'SETTLED', ?)", *row)
        run("INSERT INTO floor_hold VALUES (?, ?, 'captured')", order, total)
        legs = order, f"wallet:{wallet}", -total, order, f"seller:{seller}", total
        run("INSERT INTO floor_entry VALUES (?, ?, ?), (?, ?, ?)", *legs)
        events, head = list[object](), "0" * 64
        for seq in range(1, _EVENTS + 1):
            body = f'{{"chain":"{order}","seq":{seq},"prev":"{head}","at":{now}}}'.ljust(260)
            head = sha256(body.encode()).hexdigest()
            events += order, seq, body, head
        run(f"INSERT INTO floor_event VALUES {', '.join(['(?, ?, ?, ?)'] * _EVENTS)}", *events)
        run("INSERT INTO floor_outbox VALUES (?, ?, ?)", order, _EVENTS, head)
        self._key.sign(head.encode().ljust(_TOKEN_BYTES))  # the receipt
        take = "UPDATE floor_product SET stock = stock - 1 WHERE id = ? AND stock >= 1"
        expect(run(take, product).rowcount, "The floor's product is sold out.")
        run("COMMIT")

    def _connect(self) -> None:
        if settings.DATABASE_URL:
            self._cursor = psycopg.connect(settings.DATABASE_URL, autocommit=True).cursor()
            self._begin, self._mark = "BEGIN", "%s"
        else:
            path = settings.KAVACH_HOME / "floor.sqlite3"
            self._cursor = sqlite3.connect(path, isolation_level=None).cursor()
            pragmas = settings.DATABASES["default"]["OPTIONS"]["init_command"]
            self._cursor.executescript(f"{pragmas};PRAGMA foreign_keys=ON")
            self._begin, self._mark = "BEGIN IMMEDIATE", "?"

    def _run(self, sql: str, *params: object) -> Any:
        return self._cursor.execute(sql.replace("?", self._mark), params)
