"""The file that makes a folder a model. Its name is needed in places that must not load torch."""

MANIFEST = "spanloop.json"
