"""Fixed limits of the core. Each tool keeps its own beside its code; docs/limits.md lists them all."""

QUESTION_CHARACTERS = 40_000
ANSWER_CHARACTERS = 60_000
FILE_BYTES = 25 * 1024 * 1024
FILES_PER_MESSAGE = 10
SENT_FILES = 10  # from the tools of one turn
SENT_BYTES = 20 * 1024 * 1024  # of those together
DOCUMENT_NAMES = 200  # in a channel, and again in its workspace
DOCUMENT_CHARACTERS = 40_000_000  # likewise, and again in the operator's folders
TOOL_OUTPUT_CHARACTERS = 16_000
CALLS_PER_STEP = 16
AGENT_DEPTH = 3
WAITING_PER_THREAD = 100
THREAD_MESSAGES_READ = 100
SCHEDULES_PER_TURN = 5
SCHEDULES_PER_PERSON = 20  # in one channel
SCHEDULES_PER_CHANNEL = 100
SCHEDULE_INTERVAL_MINUTES = 5
SCHEDULE_YEARS_AHEAD = 5
SCHEDULE_FAILURES = 3
