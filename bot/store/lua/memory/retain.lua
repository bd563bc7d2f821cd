-- Applies a new retention to a batch of a room's items: those after the id ARGV[2]. Returns the last id.
--include room
local room, retention = KEYS[1], tonumber(ARGV[1])
local ids = ids_in(redis.call('ZRANGE', room .. 'index', '(all ' .. ARGV[2], '(all!', 'BYLEX', 'LIMIT', 0, BATCH))
for _, id in ipairs(ids) do
  if time_of(id) + retention <= now then
    drop(room, id)
  elseif not string.find(id, '-run$') then
    redis.call('PEXPIREAT', room .. 'item:' .. id, time_of(id) + retention)
  end
end
for _, key in ipairs({'index', 'tags', 'changes'}) do redis.call('PEXPIRE', room .. key, retention) end
local since = redis.call('HGET', room .. 'summary', 'since')
if since then redis.call('PEXPIREAT', room .. 'summary', time_of(since) + retention) end
return ids[#ids]
