--include inbox
local milliseconds, states = tonumber(ARGV[1]), {}
for i = 2, #ARGV, 2 do
  local name, state = ARGV[i], 'lost'
  if holds(name, ARGV[i + 1]) then
    redis.call('ZADD', due_of(name), now + milliseconds, name)
    state = redis.call('HEXISTS', turn_of(name), 'stop') == 1 and 'stop' or 'held'
  end
  states[#states + 1] = state
end
return states
