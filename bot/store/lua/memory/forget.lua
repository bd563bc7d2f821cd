-- Erases the item ARGV[1]. A note and the exchange ARGV[2] in which it was given say the same, so a note
-- takes that exchange with it, and an exchange its notes. Returns how many items went.
--include room
local room, id, exchange = KEYS[1], ARGV[1], ARGV[2]
local ids = {id, exchange}
if id == exchange then
  ids = ids_in(redis.call('ZRANGE', room .. 'index', '[note ' .. id .. '-note', '(note ' .. id .. '-notf', 'BYLEX'))
  ids[#ids + 1] = id
end
local data = redis.call('HGET', room .. 'item:' .. exchange, 'data')
if data and data ~= '' then redis.call('HSET', room .. 'erased', 'message:' .. cjson.decode(data).message_id, now) end
local erased = 0
for _, each in ipairs(ids) do
  erased = erased + redis.call('EXISTS', room .. 'item:' .. each)
  drop(room, each)
end
drop(room, exchange .. '-gap')  -- it holds the question too
redis.call('HSET', room .. 'erased', 'any', now)
redis.call('EXPIRE', room .. 'erased', 3650 * 86400)
redis.call('DEL', room .. 'summary', room .. 'summarising')
return erased
