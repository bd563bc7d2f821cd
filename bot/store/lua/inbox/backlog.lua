-- How many messages are unfinished, and the age of the oldest that is not waiting for a person.
--include inbox
local depth, oldest = 0, now
for _, name in ipairs(redis.call('ZRANGE', due_for(ARGV[1]), 0, -1)) do
  local head = redis.call('XRANGE', queue_of(name), '-', '+', 'COUNT', 1)[1]
  depth = depth + redis.call('XLEN', queue_of(name))
  if head and redis.call('HEXISTS', turn_of(name), 'approval') == 0 then
    oldest = math.min(oldest, tonumber(string.match(head[1], '^%d+')))
  end
end
return {depth, now - oldest}
