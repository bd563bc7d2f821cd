-- Moves due runs into the inbox and sets their next times. Any number of replicas may try the same run:
-- after the first, either its time has changed or its queue is in use. A schedule with no next time
-- stays due until its run has finished.
--include schedules
for i = 1, #ARGV, 4 do
  local name, due, following, message = ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3]
  local stored = redis.call('HMGET', schedule_of(name), 'due', 'owner')
  if stored[1] == due then
    local free = not is_running(name)
    if free then enqueue(name, message, stored[2]) end
    if free and following ~= '' then set_due(name, following) else look_at(name, now + RECHECK) end
  end
end
