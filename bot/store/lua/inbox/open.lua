-- The turns of one channel that have no outcome yet.
--include inbox
local turns = {}
for _, name in ipairs(redis.call('SMEMBERS', prefix .. 'open:' .. ARGV[1])) do
  local head = head_of(name)
  if head and redis.call('HEXISTS', turn_of(name), 'outcome') == 0 then
    local approval = redis.call('HGET', turn_of(name), 'approval')
    local asking = approval and redis.call('HEXISTS', turn_of(name), 'decision:' .. approval) == 0
    turns[#turns + 1] = {head[1], head[2][2], asking and 1 or 0, account_of(name)}
  end
end
return turns
