"""A confirmed conclusion stays as it is when a range is widened, until there are new data.

The ranges frame the model's prior, so a fit under wider ones would move the window.
"""

from choicebo.v1.study_pb2 import Study


def is_only_wider(old: Study, new: Study) -> bool:
    before, after = Study(), Study()
    before.CopyFrom(old)
    after.CopyFrom(new)
    for study in (before, after):  # these have no bearing on a conclusion
        study.etag, study.note, study.paused = "", "", False
        study.ClearField("layout")
    if before == after:
        return False
    for was, now in zip(before.parameters, after.parameters, strict=False):
        for kind in ("float_range", "int_range"):
            narrow, wide = getattr(was, kind), getattr(now, kind)
            if now.HasField(kind) and wide.low <= narrow.low and narrow.high <= wide.high:
                wide.low, wide.high = narrow.low, narrow.high
    return before == after
