"""Every stated limit. Each lies above real use, and bounds the time or memory of one call.

Raising one is safe. Lowering one refuses calls that work today. `docs/api.md` lists them.
"""

# Messages. A request holds a whole import, and a reply stays below gRPC's default of 4 MiB.
MAX_MESSAGE_BYTES = 16 * 2**20
MAX_REPLY_BYTES = 3_500_000

# Text, in characters.
MAX_STUDY_NAME_LENGTH = 63
MAX_NAME_LENGTH = 128  # parameters, categories, objectives, units, judges and batches
MAX_ID_LENGTH = 128  # request ids and source ids
MAX_NOTE_LENGTH = 10_000

# Settings and measurements must be squared and summed without overflow.
MAX_MAGNITUDE = 1e30

# A study's definition.
MAX_PARAMETERS = 64
MAX_CATEGORIES = 100  # or levels, of one parameter
MAX_CONSTRAINTS = 64
MAX_FORMULAS = 16
MAX_OBJECTIVES = 8
MAX_LAYOUT_BYTES = 2**20
MAX_EARLIER_STUDIES = 5
MAX_EARLIER_PARTS = 500  # the newest are copied from each, and every fit takes them in
MAX_EARLIER_ANSWERS = 2_000  # likewise: of choices, and of marks
MAX_JUDGES_PER_COMPARISON = 20
# For options that the engine itself leaves unbounded.
OPTION_CEILINGS = {"initial_candidates": 1_000, "max_questions": 20, "questions_per_ask": 2_000}

# One call.
MAX_ASK_COUNT = 100
MAX_CONFIRM_PAIRS = 40
MAX_BATCH = 10_000  # choices, marks or reports in a Tell, and candidates in an AddCandidates
MAX_PREDICT_SETS = 1_000
MAX_RECOMMENDATIONS = 1_000
DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1_000
MAX_PHOTO_BYTES = 3 * 2**20
MAX_PHOTO_PIXELS = 50_000_000

# What a study or a store may hold.
MAX_CANDIDATES = 40_000  # production included, and so photos, of which each has at most one
MAX_COMPARISONS = 200_000
MAX_CHOICES = 200_000
MAX_MARKS = 200_000
MAX_RESPONSES = 200  # to one comparison, each of which is checked against the others
MAX_LOG_BYTES = 256 * 2**20
MAX_STUDIES = 10_000

# The longest that one fit may hold a worker. It must cover a cold fit of the largest study,
# which is up to four times the work of one at 10,000 parts and 50,000 choices.
FIT_SECONDS = 300.0

# Asks on one study take turns. Each that waits holds a thread that Tells could use.
MAX_WAITING_ASKS = 16
