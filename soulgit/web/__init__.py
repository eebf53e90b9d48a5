"""The browser's pages, the HTTP API and the report. Only the server needs FastAPI, so nothing is imported here."""
