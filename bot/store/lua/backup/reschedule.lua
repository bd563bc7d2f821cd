-- Puts a restored schedule in the timetable at the time ARGV[2]. With none, it is removed.
--include schedules
local name, due = ARGV[1], ARGV[2]
if due == '' then return remove_schedule(name) end
redis.call('SADD', schedules_in(channel_of(name)), name)
set_due(name, due)
