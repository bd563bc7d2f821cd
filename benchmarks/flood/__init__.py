"""What one person's flood costs everyone else."""
