"""Charts: checked in `shaping`, and drawn in a child process, which alone imports Matplotlib."""
