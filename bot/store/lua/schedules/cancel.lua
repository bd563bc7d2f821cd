--include schedules
return remove_schedule(ARGV[1])
