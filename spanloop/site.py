"""One installation: its settings, its database and its folder."""

from dataclasses import dataclass
from pathlib import Path

from spanloop.errors import InputError
from spanloop.settings import Settings, read_settings
from spanloop.store.database import Database
from spanloop.store.schema import migrate


@dataclass(frozen=True)
class Site:
    settings: Settings
    database: Database

    @property
    def models_folder(self) -> Path:
        return self.settings.home / "models"

    @property
    def uploads_folder(self) -> Path:
        return self.settings.home / "uploads"

    @property
    def exports_folder(self) -> Path:
        return self.settings.home / "exports"

    def export_file(self, job_id: int) -> Path:
        return self.exports_folder / str(job_id)


def open_site(settings: Settings | None = None) -> Site:
    """Make the home folder and bring the database up to date, where either is needed."""
    site = unmigrated_site(settings or read_settings())
    migrate(site.database)
    return site


def unmigrated_site(settings: Settings) -> Site:
    own_database = settings.home / "spanloop.db"
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not settings.database_url and not own_database.exists():
            own_database.touch(mode=0o600)  # the home may be a folder that others can read
    except OSError as error:
        raise InputError(
            f"Can't use {settings.home} as the home folder: {error.strerror}. Set SPANLOOP_HOME to another."
        ) from None
    return Site(settings, Database(settings.database_url or own_database))
