"""A sheet that a page sends to be read, with what its user says of it."""

from typing import Annotated, Any, Literal

from pydantic import Base64Bytes, BaseModel, Field, ValidationError
from pydantic.alias_generators import to_camel

from choicebo_server.errors import Reason, Refusal
from choicebo_server.formats.files import File
from choicebo_server.formats.sheets.dialect import Dialect, parse_lines
from choicebo_server.formats.sheets.grid import MAX_COLUMNS
from choicebo_server.formats.sheets.numbers import Mark
from choicebo_server.limits import MAX_NOTE_LENGTH

# The page sends the whole file again with each correction, and a larger one would make that slow.
MAX_SHEET_BYTES = 10_000_000
SHEET_TYPES = ".csv,.tsv,.txt,.xlsx"
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "cp1252": "Western Windows",
    "cp1250": "Central European Windows",
    "cp1251": "Cyrillic Windows",
    "cp932": "Japanese Windows",
    "gb18030": "Chinese Windows",
    "utf-16": "Unicode (UTF-16)",
}

Text = Annotated[str, Field(max_length=MAX_NOTE_LENGTH)]
ByHeading = Annotated[dict[Text, Text], Field(max_length=MAX_COLUMNS)]


class Upload(BaseModel, alias_generator=to_camel, extra="forbid"):
    name: Text
    data: Base64Bytes
    encoding: Text = "utf-8"
    decimal: Mark | Literal[""] = ""
    sheets: Annotated[list[Text], Field(max_length=MAX_COLUMNS)] = []
    shape: Literal["", "runs", "tastings", "answers"] = ""
    skipped: Text = ""
    missing: Text = ""
    not_run: Text = ""
    columns: ByHeading = {}
    ways: ByHeading = {}
    fills: ByHeading = {}
    by_label: bool = False  # whether answers name parts by their labels, and not by their ids
    study: dict[str, Any] = {}  # the JSON of one that is not made yet

    @classmethod
    def parse(cls, body: bytes) -> "Upload":
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            fault = error.errors()[0]
            raise _invalid(fault["msg"], str(fault["loc"][0]) if fault["loc"] else "") from None

    def file(self) -> File:
        file = File(self.name, self.data)
        file.require_size(MAX_SHEET_BYTES)
        return file

    def dialect(self) -> Dialect:
        if self.encoding not in ENCODINGS:
            raise _invalid(f"must be one of {', '.join(ENCODINGS)}", "encoding")
        try:
            skipped = parse_lines(self.skipped)
        except ValueError as error:
            raise _invalid(str(error), "skipped") from None
        return Dialect(
            encoding=self.encoding,
            decimal=self.decimal or None,
            sheets=tuple(self.sheets),
            shape=self.shape or None,
            skipped=skipped,
            columns=self.columns,
            ways=self.ways,
            fills=self.fills,
            missing=(self.missing,) if self.missing else (),
            not_run=self.not_run or None,
        )


def _invalid(message: str, field: str) -> Refusal:
    return Refusal(Reason.INVALID_FIELD, message, f"sheet.{field}".removesuffix("."))
