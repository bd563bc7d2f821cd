-- Keeps a person's vote on the exchange ARGV[1], for as long as that is kept. Returns their earlier vote's
-- tags, '' if there was none, or nothing if the exchange is gone.
--include room
local room, exchange, id, tags, data, retention = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
if redis.call('EXISTS', room .. 'item:' .. exchange) == 0 then return false end
local earlier = redis.call('HGET', room .. 'tags', id) or ''
drop(room, id)
add(room, id, tags, data, '', retention)
return earlier
