-- Applies a new retention to what a room already holds.
--include room
local room, retention = KEYS[1], tonumber(ARGV[1])
for _, id in ipairs(newest(room, 'all', -1)) do
  if time_of(id) + retention <= now then
    drop(room, id)
  elseif not string.find(id, '-run$') then
    redis.call('PEXPIREAT', room .. 'item:' .. id, time_of(id) + retention)
  end
end
redis.call('PEXPIRE', room .. 'index', retention)
redis.call('PEXPIRE', room .. 'tags', retention)
local since = redis.call('HGET', room .. 'summary', 'since')
if since then redis.call('PEXPIREAT', room .. 'summary', time_of(since) + retention) end
