"""The rules of a study, each written once. A rule checks a request and drafts its changes."""
