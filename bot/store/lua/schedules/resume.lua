-- Ends the wait of a channel's schedules that a pause has held. Returns how many there are.
--include schedules
local held = 0
for _, name in ipairs(redis.call('SMEMBERS', schedules_in(ARGV[1]))) do
  local due = redis.call('HGET', schedule_of(name), 'due')
  if due and tonumber(due) <= now then
    look_at(name, due)
    held = held + 1
  end
end
return held
