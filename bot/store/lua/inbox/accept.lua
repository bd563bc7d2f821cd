--include inbox
local name, ref, message = ARGV[1], ARGV[2], ARGV[3]
local addressed, thread_limit, channel_limit = ARGV[4] == '1', tonumber(ARGV[5]), tonumber(ARGV[6])
local id, channel, joined = ARGV[7], channel_of(name), prefix .. 'joined:' .. name

-- An ignored message is not marked seen, because it may arrive again as a mention. Ids grow with
-- time, so comparing them skips a message that was sent before the bot joined but arrived late.
local called_in = redis.call('GET', joined)
local is_later = called_in and (#id > #called_in or (#id == #called_in and id >= called_in))
local muted = redis.call('EXISTS', prefix .. 'muted:' .. name) == 1
if not addressed and (muted or not is_later) then return 'ignored' end
-- A message that got no reply may come again with a mention edited in.
if addressed and redis.call('GET', prefix .. 'seen:' .. ref) == 'silent' then
  redis.call('DEL', prefix .. 'seen:' .. ref)
end
if not redis.call('SET', prefix .. 'seen:' .. ref, 1, 'NX', 'EX', 2 * 86400) then return 'duplicate' end
if redis.call('XLEN', queue_of(name)) >= thread_limit
    or tonumber(redis.call('HGET', prefix .. 'waiting', channel) or 0) >= channel_limit then
  return 'full'
end

redis.call('SET', joined, called_in or id, 'EX', FOLLOWED)
if muted then redis.call('EXPIRE', prefix .. 'muted:' .. name, FOLLOWED) end
redis.call('XADD', queue_of(name), '*', 'message', message)
redis.call('HINCRBY', prefix .. 'waiting', channel, 1)
redis.call('SADD', prefix .. 'open:' .. channel, name)
redis.call('ZADD', due, 'NX', now, name)  -- NX, so a live lease is not shortened
for _, key in ipairs({queue_of(name), due, prefix .. 'waiting', prefix .. 'open:' .. channel}) do
  redis.call('EXPIRE', key, WEEK)
end
return 'accepted'
