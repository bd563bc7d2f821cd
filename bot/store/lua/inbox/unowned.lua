-- The head of each conversation that has no account.
--include inbox
local messages = {}
for _, name in ipairs(redis.call('ZRANGE', due_for(''), 0, -1)) do
  local head = head_of(name)
  if head then messages[#messages + 1] = head[2][2] else remove_head(name) end
end
return messages
