"""What a schedule is and when it runs. Nothing here does any I/O."""
