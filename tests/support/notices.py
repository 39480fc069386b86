"""Notices as a test compares them."""


def codes(notices):
    return [notice.code for notice in notices]


def data(notices):
    return [(notice.code, notice.arguments) for notice in notices]
