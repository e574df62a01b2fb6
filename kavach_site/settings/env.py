"""What an operator may set, in the environment or in `.env`. See docs/settings.md."""

import io
import os
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import available_timezones

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

DEFAULT_MODELS = {"anthropic": "claude-haiku-5-5", "ollama": "llama3.2"}


def _url_with(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        if not url:
            return url
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:
            # The parser's own message may quote part of a password.
            raise ValueError("it is not a URL; percent-encode any symbols in a password") from None
        if parts.scheme not in schemes or "://" not in url:
            raise ValueError("it must start with " + " or ".join(f"{s}://" for s in schemes))
        return url

    return AfterValidator(check)


_LOWER = BeforeValidator(lambda text: text.lower())
WebUrl = Annotated[str, _url_with("http", "https")]
Names = Annotated[list[str], NoDecode, BeforeValidator(lambda text: text.replace(",", " ").split())]


def _group_pairs(text: str) -> list[tuple[str, str]]:
    """`Finance Team=approver, owner`: a name by itself maps to the same name."""
    entries = (entry.rsplit("=", 1) for entry in text.split(",") if entry.strip())
    pairs = [(entry[0].strip(), entry[-1].strip()) for entry in entries]
    if not all(theirs and ours for theirs, ours in pairs):
        raise ValueError("write GROUP=ROLE with commas between, as in Finance=approver,IT=owner")
    return pairs


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_ignore_empty=True, extra="ignore", str_strip_whitespace=True, validate_default=False
    )

    KAVACH_HOME: Path = Field(default_factory=lambda: platformdirs.user_data_path("kavach"))
    DATABASE_URL: Annotated[str, _url_with("postgres", "postgresql")] = ""
    REDIS_URL: Annotated[str, _url_with("redis", "rediss")] = ""
    KAVACH_DB_POOL_SIZE: int = Field(default=20, ge=2, le=1_000)
    KAVACH_DB_PREPARE: bool = True

    KAVACH_BASE_URL: WebUrl = "http://127.0.0.1:8080"
    KAVACH_ALLOWED_HOSTS: Names = []
    KAVACH_TLS_PROXY: bool = False
    KAVACH_HTTP_THREADS: int = Field(default=16, ge=1, le=1_000)
    KAVACH_RATE_LIMIT: int = Field(default=60_000, ge=0, le=10**9)
    KAVACH_SELLER_TIMEOUT: float = Field(default=10, gt=0, le=25)
    KAVACH_UCP_PROFILES_URL: WebUrl = Field(default="", pattern=r"^[A-Za-z0-9:/._~%-]*$")
    KAVACH_DEBUG: bool = False
    KAVACH_TIME_ZONE: str = "UTC"

    KAVACH_REQUIRE_MFA: bool = False
    KAVACH_OIDC_ISSUER: WebUrl = Field(default="", max_length=250)
    KAVACH_OIDC_CLIENT_ID: str = ""
    KAVACH_OIDC_CLIENT_SECRET: str = ""
    KAVACH_OIDC_GROUPS: Annotated[
        list[tuple[str, str]], NoDecode, BeforeValidator(_group_pairs)
    ] = []
    KAVACH_OIDC_GROUPS_CLAIM: str = "groups"
    KAVACH_OIDC_SCOPES: Names = ["profile", "email"]

    KAVACH_METRICS_TOKEN: str = ""
    KAVACH_STALL_SECONDS: int = Field(default=120, ge=1, le=86_400)
    KAVACH_LOG_FORMAT: Annotated[Literal["text", "json"], _LOWER] = "text"
    KAVACH_LOG_LEVEL: Annotated[Literal["debug", "info", "warning", "error"], _LOWER] = "info"

    KAVACH_COMPANY: str = ""
    EMAIL_HOST: str = ""
    EMAIL_PORT: int = Field(default=587, ge=1, le=65_535)
    EMAIL_HOST_USER: str = ""
    EMAIL_HOST_PASSWORD: str = ""
    EMAIL_SECURITY: Annotated[Literal["starttls", "tls", "none"], _LOWER] = "starttls"
    DEFAULT_FROM_EMAIL: str = "Kavach <kavach@localhost>"

    GUARDRAILS: Annotated[Literal["on", "off"], _LOWER] = "on"
    KAVACH_USE_LLM: bool = False
    KAVACH_USE_OLLAMA: bool = False
    KAVACH_LLM_BACKEND: Annotated[str, _LOWER] = ""
    KAVACH_MODEL: str = ""
    ANTHROPIC_API_KEY: str = ""
    ANTHROPIC_BASE_URL: str = ""
    OLLAMA_HOST: str = ""
    KAVACH_BUDGET_BURST_PCT: float = Field(default=0.15, gt=0, le=1)
    KAVACH_STRICT_CONFIG: bool = False

    KAVACH_PAYMENT_RAIL: Annotated[Literal["simulated", "razorpay"], _LOWER] = "simulated"
    KAVACH_LIVE_PAYMENTS: bool = False
    RAZORPAY_KEY_ID: str = ""
    RAZORPAY_KEY_SECRET: str = ""
    RAZORPAY_WEBHOOK_SECRET: str = ""
    RAZORPAY_BASE_URL: WebUrl = ""
    STRIPE_SECRET_KEY: str = ""
    STRIPE_WEBHOOK_SECRET: str = ""
    STRIPE_CARDHOLDER: str = ""
    STRIPE_BASE_URL: WebUrl = ""

    @field_validator("KAVACH_HOME")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return Path(os.path.expanduser(home)).absolute()  # noqa: PTH111 (this one never raises)

    @field_validator("DATABASE_URL")
    @classmethod
    def _names_a_database(cls, url: str) -> str:
        if url and not dj_database_url.parse(url)["NAME"]:
            raise ValueError("it must end with the database's name, as in postgres://host/kavach")
        return url

    @field_validator("KAVACH_BASE_URL")
    @classmethod
    def _origin_only(cls, url: str) -> str:
        parts = urlsplit(url)
        if not parts.hostname or parts.path.strip("/") or parts.query or parts.username:
            raise ValueError("give a scheme and a host alone, as in https://kavach.example.com")
        return f"{parts.scheme}://{parts.netloc.lower()}"

    @field_validator("KAVACH_TIME_ZONE")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        # Mandates are signed with the name, so it must mean the same on every machine.
        known = {each.lower(): each for each in available_timezones() - {"localtime"}}
        if name.lower() not in known:
            raise ValueError("it must be an IANA time zone, such as Europe/London or Asia/Kolkata")
        return known[name.lower()]

    @field_validator("KAVACH_OIDC_ISSUER")
    @classmethod
    def _private_channel(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise ValueError("it must start with https://, unless the provider is on this machine")
        return url

    @model_validator(mode="after")
    def _whole_provider(self) -> Self:
        needed = ("KAVACH_OIDC_ISSUER", "KAVACH_OIDC_CLIENT_ID", "KAVACH_OIDC_GROUPS")
        missing = [name for name in needed if not getattr(self, name)]
        if 0 < len(missing) < len(needed):
            raise ImproperlyConfigured(f"Single sign-on also needs {' and '.join(missing)}.")
        return self

    @model_validator(mode="after")
    def _choose_model(self) -> Self:
        if "KAVACH_USE_LLM" not in self.model_fields_set:
            self.KAVACH_USE_LLM = self.KAVACH_USE_OLLAMA
        if not self.KAVACH_LLM_BACKEND:
            self.KAVACH_LLM_BACKEND = "ollama" if self.KAVACH_USE_OLLAMA else "anthropic"
        self.KAVACH_MODEL = self.KAVACH_MODEL or DEFAULT_MODELS.get(self.KAVACH_LLM_BACKEND, "")
        return self

    def secrets(self) -> list[str]:
        """The values that no log may show."""
        return [
            self.ANTHROPIC_API_KEY,
            self.EMAIL_HOST_PASSWORD,
            self.KAVACH_METRICS_TOKEN,
            self.KAVACH_OIDC_CLIENT_SECRET,
            self.RAZORPAY_KEY_SECRET,
            self.RAZORPAY_WEBHOOK_SECRET,
            self.STRIPE_SECRET_KEY,
            self.STRIPE_WEBHOOK_SECRET,
        ]


def _read_env_file(path: Path) -> dict[str, str]:
    """Stricter than python-dotenv, which would skip a mistyped line and start without it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, IsADirectoryError):  # `.env` is also a name for virtualenvs
        return {}
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except OSError as error:
        raise ImproperlyConfigured(f"{path} cannot be read: {error.strerror}.") from None
    values = {}
    for line in parse_stream(io.StringIO(text)):
        if line.error or (line.key and (line.value is None or not line.key.isidentifier())):
            source = line.original.string
            number = line.original.line + source.count("\n", 0, len(source) - len(source.lstrip()))
            raise ImproperlyConfigured(f"Line {number} of {path} is not of the form NAME=value.")
        if line.key and line.value is not None:
            _refuse_misspelling(line.key.upper(), path)
            values[line.key.upper()] = line.value.strip()
    return values


def _refuse_misspelling(name: str, path: Path) -> None:
    """The file may hold other tools' names, but a slip in one of Kavach's would go unnoticed."""
    meant = get_close_matches(name, Environment.model_fields, 1, cutoff=0.9)
    if name.startswith("KAVACH_") and meant and meant != [name]:
        raise ImproperlyConfigured(f"{name} in {path} is not a setting. Did you mean {meant[0]}?")


def load() -> Environment:
    """The environment wins over the file. Errors name the setting and never quote its value."""
    path = Path(os.environ.get("KAVACH_ENV_FILE") or ".env")
    if os.environ.get("KAVACH_ENV_FILE") and not path.exists():
        raise ImproperlyConfigured(f"KAVACH_ENV_FILE names {path}, which does not exist.")
    from_file = {
        name: value
        for name, value in _read_env_file(path).items()
        if value and name in Environment.model_fields and name not in os.environ
    }
    try:
        return Environment(**from_file)  # type: ignore[arg-type]
    except ValidationError as invalid:
        raise ImproperlyConfigured(
            "\n".join(
                f"The setting {error['loc'][0]} is wrong: "
                f"{error['msg'].removeprefix('Value error, ').replace('Input', 'it', 1)}."
                for error in invalid.errors()
            )
        ) from None


env = load()
