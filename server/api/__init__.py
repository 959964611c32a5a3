"""The REST API, which the annotation screen uses too. Importing a module registers its endpoints."""

from importlib import import_module
from pkgutil import iter_modules

from .routing import blueprint

for _module in iter_modules(__path__):
    import_module(f".{_module.name}", __name__)

__all__ = ["blueprint"]
