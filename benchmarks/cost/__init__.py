"""What a turn costs in CPU, time and memory, beside other agent libraries."""
