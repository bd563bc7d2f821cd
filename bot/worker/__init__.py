"""Claims messages from the inbox, answers them and delivers the answers."""
