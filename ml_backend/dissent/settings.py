"""Settings, read from the environment."""

import hmac
import re
import time
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from dissent.errors import DissentError
from dissent.schedule import next_time

DEFAULT_PORT = 9090
SQLITE_FILE = "dissent.sqlite"
SHORTEST_HIDDEN = 8
"""Hiding a shorter password would garble ordinary words, and so give it away."""


class Settings(BaseSettings):
    """Each field is set by `DISSENT_` plus its name, unless it names its own variable."""

    model_config = SettingsConfigDict(env_prefix="DISSENT_", env_ignore_empty=True, frozen=True)

    label_studio_url: str | None = Field(default=None, validation_alias="LABEL_STUDIO_URL")
    label_studio_api_key: SecretStr | None = Field(
        default=None, validation_alias="LABEL_STUDIO_API_KEY"
    )
    redis_url: SecretStr | None = Field(default=None, validation_alias="REDIS_URL")
    task_lock_ttl: float = Field(default=86400, ge=1, validation_alias="TASK_LOCK_TTL")
    home: Path = Path("~/.dissent")
    database_url: SecretStr | None = None
    encoder: str = "intfloat/e5-small-v2"
    image_encoder: str = "facebook/dinov2-small"
    audio_encoder: str = "openai/whisper-base"
    zero_shot_model: str = "google/flan-t5-base"
    fetch_hosts: str = Field(default="", pattern=r"^[\w\s.,:*\[\]-]*$")
    precision: Literal["int8", "float32"] | None = None
    sync_seconds: float = Field(default=30, ge=1)
    retrain_votes: int | None = Field(default=None, ge=1)
    retrain_schedule: str = "6h"
    smallest_group: int = Field(default=3, ge=1)
    label_studio_bin: Path | None = None
    label_studio_link: str | None = Field(default=None, pattern=r"^https?://")
    dashboard_link: str | None = Field(default=None, pattern=r"^https?://")
    backend_url: str | None = Field(default=None, pattern=r"^https?://")
    password: SecretStr | None = Field(default=None, min_length=8)
    secret: SecretStr | None = Field(default=None, min_length=16)
    timeout_seconds: float = Field(default=300, gt=0, le=86400)
    keep_models: int = Field(default=10, ge=1)
    log_format: Literal["text", "json"] = "text"

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("retrain_schedule")
    @classmethod
    def _readable(cls, schedule: str) -> str:
        try:
            next_time(schedule, time.time())
        except DissentError as error:
            raise ValueError(str(error)) from None
        return schedule

    @field_validator("secret")
    @classmethod
    def _sendable(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
            raise ValueError("It must be ASCII, without spaces.")
        return secret

    def webhook_header(self) -> str | None:
        """Return the webhook's `Authorization`. Members can read it, so it hides the secret."""
        if self.secret is None:
            return None
        key = self.secret.get_secret_value().encode()
        return f"Bearer {hmac.new(key, b'dissent webhook', 'sha256').hexdigest()}"

    def redact(self, text: str) -> str:
        """Return a text without the tokens and passwords that are in the settings."""
        given = (self.label_studio_api_key, self.secret, self.password)
        hidden = [each.get_secret_value().strip() for each in given if each]
        urls = [url.get_secret_value() for url in (self.redis_url, self.database_url) if url]
        for url in (*urls, self.label_studio_url or ""):
            if found := re.search(r"://[^:/@]*:(.+)@", url):
                hidden += [found[1], unquote(found[1])]
        for each in hidden:
            text = text.replace(each, "[hidden]") if len(each) >= SHORTEST_HIDDEN else text
        return text

    def studio_login(self) -> tuple[str, str]:
        """Return Label Studio's address and the token."""
        url = (self.label_studio_url or "").strip().rstrip("/")
        if not url.startswith(("http://", "https://")):
            now = f"is {url!r}" if url else "is not set"
            raise DissentError(f"LABEL_STUDIO_URL {now}. Set it like http://localhost:8080.")
        key = self.label_studio_api_key
        token = key.get_secret_value().strip() if key else ""
        if not (token and token.isascii() and token.isprintable()):
            raise DissentError(
                "Set LABEL_STUDIO_API_KEY to a token from Account & Settings in Label Studio."
            )
        return url, token

    def studio_page(self, project_id: int, task_id: int | None = None) -> str | None:
        """Return the address at which a browser finds a project, or one of its tasks."""
        url = (self.label_studio_link or self.label_studio_url or "").strip().rstrip("/")
        task = "" if task_id is None else f"?task={task_id}"
        return f"{url}/projects/{project_id}/data{task}" if url.startswith("http") else None

    def for_demo(self) -> "Settings":
        """Return settings whose home is the demo's, so that it never mixes with real projects."""
        inside = (self.home / "login.json").exists()
        home = self.home if inside else self.home / "demo"
        return self.model_copy(update={"home": home, "database_url": None})

    @property
    def trained_encoder(self) -> str:
        """The one that is fine-tuned. Projects that read with it keep doing so."""
        return self.encoder if "encoder" in self.model_fields_set else "FacebookAI/roberta-base"

    def folder(self, *parts: str) -> Path:
        """Return a folder under the home, made if missing. Only its owner can enter a new one."""
        path = self.home.joinpath(*parts)
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise DissentError(
                f"Cannot create {path}: {error.strerror}. Check DISSENT_HOME."
            ) from None
        return path


def _variable(field: str) -> str:
    return field if field.isupper() else f"DISSENT_{field.upper()}"


def load_settings() -> Settings:
    """Read the environment, and name the variable at fault if it cannot be read."""
    try:
        return Settings()
    except ValidationError as error:
        causes = (
            f"{_variable(str(each['loc'][0]))}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        )
        raise DissentError("; ".join(causes)) from None
