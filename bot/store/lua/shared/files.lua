-- What a workspace's stored files take up. KEYS[1] is its prefix, and a file goes by the name of its key.
--   quota:files   each file's "BYTES OWNER UNTIL". It may still be on its way to Redis until that time
--   quota:expiry  a sorted set of when each file expires
--   quota:used    the bytes of each owner, and under `*` of all
local files, expiry, used = KEYS[1] .. 'quota:files', KEYS[1] .. 'quota:expiry', KEYS[1] .. 'quota:used'

local function entry(file) return string.match(redis.call('HGET', files, file) or '', '(%S+) (%S+) (%S+)') end

local function charge(owner, bytes)
  for _, account in ipairs({'*', owner}) do
    if redis.call('HINCRBY', used, account, bytes) <= 0 then redis.call('HDEL', used, account) end
  end
end

local function release(file)
  local bytes, owner = entry(file)
  redis.call('ZREM', expiry, file)
  if redis.call('HDEL', files, file) == 1 then charge(owner, '-' .. bytes) end
end

local function expire_with_the_last_file()
  local last = redis.call('ZRANGE', expiry, -1, -1, 'WITHSCORES')[2]
  if not last then return end
  for _, key in ipairs({files, expiry, used}) do
    if last == 'inf' then redis.call('PERSIST', key) else redis.call('PEXPIREAT', key, math.floor(last)) end
  end
end
