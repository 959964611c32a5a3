"""Every setting, with its default. Each is read from a variable named SPANLOOP_<NAME>."""

from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from spanloop.errors import InputError

DEFAULT_PORT = 8000

Ranking = Literal["default", "random", "least-confidence", "entropy"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SPANLOOP_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    home: Path = Path("~/.spanloop")
    """Holds models, uploads and the SQLite database."""
    database_url: str | None = None
    """PostgreSQL, or a SQLite file other than the one in `home`."""
    redis_url: str | None = None
    """When set, RQ workers run the jobs and `serve` starts none."""
    public_url: str | None = None
    """The address in people's browsers. Links use it, and https makes the cookie secure."""
    trusted_proxy: str | None = None
    """The one address whose X-Forwarded-For is believed, so sign-in limits count the real client."""
    encoder: str | None = None
    """For projects that have none yet. By default it is chosen from the hardware and the text."""
    ranking: Ranking = "default"
    """How the queue is ordered once there is a model."""
    train_seconds: float = Field(default=45, gt=0)
    """Leaves time to load, measure and save within a minute."""
    thorough_seconds: float = Field(default=1800, gt=0)
    """The most that a thorough training spends learning."""
    retrain_after_reviews: int | None = Field(default=None, ge=1)
    """By default it grows with the number of reviews."""
    retrain_every_seconds: float = Field(default=600, gt=0)
    """Picks up the last few reviews of the day, and retries what failed."""

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @field_validator("public_url")
    @classmethod
    def _origin_only(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/"):
            raise ValueError("give a scheme and a host with no path, such as https://spanloop.example.org")
        return f"{parts.scheme}://{parts.netloc}"


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        name = f"SPANLOOP_{str(problem['loc'][0]).upper()}"
        raise InputError(f"{name} is {problem['input']!r}. {problem['msg']}.") from None
