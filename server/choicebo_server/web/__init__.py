"""The HTTP port: every call as JSON, the judge's page and the dashboard."""
