-- Notes the room, for erasing, and applies the person's rate limit. Returns the milliseconds to wait.
local prefix, room, account, ref, limit, window = KEYS[1], ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])
local LONGEST_RETENTION = 3650 * 86400
redis.call('SADD', prefix .. 'rooms', room)
redis.call('EXPIRE', prefix .. 'rooms', LONGEST_RETENTION)
if limit == 0 then return 0 end

local asked = prefix .. 'asked:' .. account .. ':' .. window
redis.call('ZREMRANGEBYSCORE', asked, '-inf', now - window)
if redis.call('ZSCORE', asked, ref) then return 0 end
if redis.call('ZCARD', asked) >= limit then
  return redis.call('ZRANGE', asked, -limit, -limit, 'WITHSCORES')[2] + window - now
end
redis.call('ZADD', asked, now, ref)
redis.call('PEXPIRE', asked, window)
return 0
