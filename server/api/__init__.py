"""The REST API, which the annotation screen uses too. Importing a module registers its endpoints."""

from . import annotating, documents, jobs, models, openapi, projects, transfer
from .routing import blueprint

__all__ = ["annotating", "blueprint", "documents", "jobs", "models", "openapi", "projects", "transfer"]
