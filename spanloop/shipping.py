"""A stored model on its way out: its files, under the labels' present names, with a model card."""

import json
import shutil
import zipfile
from pathlib import Path
from typing import IO

from spanloop.errors import ConflictError, InputError, ModelError
from spanloop.fields import answering
from spanloop.fields.live import answerer_of
from spanloop.fields.report import recorded_report
from spanloop.manifest import MANIFEST
from spanloop.model_card import model_card
from spanloop.site import Site
from spanloop.store import labels, models
from spanloop.store.projects import Project


class Shipment:
    def __init__(self, site: Site, project: Project, number: int | None = None) -> None:
        with site.database.read() as connection:
            model = (
                models.by_number(connection, project.id, number)
                if number
                else models.require_live(connection, project)
            )
            label_set = labels.load(connection, project.id)
            answerer = answerer_of(site, connection, project, model)
            report = recorded_report(site, connection, project, model)
        if model.folder is None:
            raise ConflictError(f"Model {model.number} is no longer on disk. Choose a newer one.")
        self.name = f"{project.name}-model-{model.number}"
        folder = site.models_folder / model.folder
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
        except (OSError, ValueError):
            raise ModelError(
                f"The folder of model {model.number} is missing or damaged. Train again."
            ) from None
        # Labels that have been merged since stay apart, as each has weights of its own.
        manifest["labels"] = [label_set.own_names[label_id] for label_id in model.label_ids]
        self._texts = {
            "README.md": model_card(project.name, model, label_set, report),
            **({answering.FILE: answerer.to_json()} if answerer else {}),
            MANIFEST: json.dumps(manifest, indent=2),
        }
        self._copied = [path for path in folder.iterdir() if path.name not in {*self._texts, answering.FILE}]

    def write_folder(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if any(folder.iterdir()):
                raise InputError(f"{folder} is not empty. Name a new folder.")
            for path in self._copied:
                shutil.copyfile(path, folder / path.name)
            for name, text in self._texts.items():  # the manifest last, so a folder that has one is whole
                (folder / name).write_text(text, "utf-8")
        except OSError as error:
            raise InputError(f"Can't write {folder}: {error.strerror}.") from None

    def write_zip(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:  # weights hardly compress
            for path in self._copied:
                archive.write(path, f"{self.name}/{path.name}")
            for name, text in self._texts.items():
                archive.writestr(f"{self.name}/{name}", text)
