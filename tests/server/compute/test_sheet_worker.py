import os
import time
from contextlib import closing
from functools import partial

import pytest

from choicebo_server.compute.sheet_worker import SheetWorker
from choicebo_server.formats.files import BadFile
from choicebo_server.formats.sheets.workbook import open_book
from tests.support.sheets import one_long_string, sheet

FILE = sheet("x\n1\n")


def test_a_sheet_is_read_in_another_process_which_outlasts_its_limit_of_memory():
    with closing(SheetWorker(memory_mib=500)) as worker:
        with pytest.raises(BadFile, match="500 MiB"):
            worker.run(FILE, partial(bytearray, 2**30))
        with pytest.raises(BadFile, match="32,767 characters"):
            worker.run(file := one_long_string(), partial(open_book, file))
        assert worker.run(FILE, os.getpid) != os.getpid()


def test_a_sheet_that_takes_too_long_is_refused():
    with closing(SheetWorker(seconds=1)) as worker, pytest.raises(BadFile, match="limit of 1 s"):
        worker.run(FILE, partial(time.sleep, 60))
