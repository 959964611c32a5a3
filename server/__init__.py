"""Flask pages, the REST API and sign-in. Each view parses, calls the library, and renders."""
