"""What is written on a part. It is a whole number, so that a PLC can show it."""

from random import Random

from choicebo_server.log.draft import Draft

# Codes lie this far past the running numbers, and are drawn from at least this many.
ROOM = 99


def next_label(draft: Draft, *, is_blind: bool) -> str:
    """The running number, or a random code if the part is blind or a code has taken its number."""
    number = len(draft.candidates) + 1

    def is_taken(label: int) -> bool:
        return str(label) in draft.state.codes or str(label) in draft.new_codes

    if not (is_blind or is_taken(number)):
        return str(number)
    low, taken = number + ROOM, len(draft.state.codes) + len(draft.new_codes)
    end = 10 ** len(str(low + taken + ROOM))
    rng = Random(f"{draft.definition.options.seed} {number}")
    while is_taken(code := rng.randrange(low, end)):
        pass
    draft.new_codes.add(str(code))
    return str(code)
