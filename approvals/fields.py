from typing import Any

from django.db import models

from kernel.services.encryption import secret_decrypt, secret_encrypt

_MARK = "encrypted:"


class EncryptedField(models.TextField[str, str]):
    """Plain in Python, encrypted in the database. What cannot be decrypted reads as empty."""

    def get_prep_value(self, value: Any) -> str:
        return _MARK + secret_encrypt(super().get_prep_value(value))

    def from_db_value(self, value: str, *_: object) -> str:
        if not value.startswith(_MARK):
            return value  # from before the migration that encrypts it
        return secret_decrypt(value.removeprefix(_MARK)) or ""
