-- The data of those ids that are still stored, each with the id of the exchange before it in its thread.
local room, found = KEYS[1], {}
for _, id in ipairs(ARGV) do
  local data = redis.call('HGET', room .. 'item:' .. id, 'data')
  if data then
    local thread = string.match(redis.call('HGET', room .. 'tags', id) or '', '^exchange (thread:%S* )')
    local before = thread
      and redis.call('ZRANGE', room .. 'index', '(' .. thread .. id, '(' .. thread, 'BYLEX', 'REV', 'LIMIT', 0, 1)[1]
    found[#found + 1] = {data, before and string.sub(before, #thread + 1) or ''}
  end
end
return found
