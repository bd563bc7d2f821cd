-- Erases a batch of the items with a tag: `all`, or a person's. Returns how many.
--include room
local room, tag = KEYS[1], ARGV[1]
local ids = newest(room, tag, BATCH)
for _, id in ipairs(ids) do drop(room, id) end
redis.call('HSET', room .. 'erased', tag, now)
if #ids > 0 or tag == 'all' then
  redis.call('HSET', room .. 'erased', 'any', now)
  redis.call('DEL', room .. 'summary', room .. 'summarising')
end
redis.call('EXPIRE', room .. 'erased', 3650 * 86400)
return #ids
