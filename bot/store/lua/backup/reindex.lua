-- Puts these ids in their room's index. An item with no tags would be out of an erase's reach, so it goes,
-- as do tags with no item.
--include room
local room = KEYS[1]
for _, id in ipairs(ARGV) do
  local tags = redis.call('HGET', room .. 'tags', id)
  if tags and redis.call('EXISTS', room .. 'item:' .. id) == 1 then index(room, id, tags) else drop(room, id) end
end
local expires = redis.call('PEXPIRETIME', room .. 'tags')
if expires > 0 then redis.call('PEXPIREAT', room .. 'index', expires) end
