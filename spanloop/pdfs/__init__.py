"""PDFs: their text, the place of each word, and pictures of their pages. Nothing here knows the database."""
