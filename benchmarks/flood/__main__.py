"""Times another person's small job while one person floods the bot, and watches the bot's memory."""

from benchmarks.cost.command import main
from benchmarks.flood import files, messages, photos, programs

if __name__ == "__main__":
    main("flood", __doc__, (files, photos, programs, messages))
