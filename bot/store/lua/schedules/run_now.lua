-- Puts an extra run into the inbox, unless the last one is unfinished.
--include schedules
local name = ARGV[1]
local owner = redis.call('HGET', schedule_of(name), 'owner')
if not owner or is_running(name) then return 0 end
enqueue(name, ARGV[2], owner)
return 1
