-- Counts a file that is about to be stored, or returns whose quota it would pass.
--include files
local file, bytes, owner, expires, owner_limit, workspace_limit, arrival = unpack(ARGV)
for _, expired in ipairs(redis.call('ZRANGE', expiry, '-inf', now, 'BYSCORE', 'LIMIT', 0, 200)) do
  release(expired)
end
release(file)  -- a resumed turn stores its files again

local function passes(account, limit)
  return (redis.call('HGET', used, account) or 0) + bytes > tonumber(limit)
end
if passes(owner, owner_limit) then return 'person' end
if passes('*', workspace_limit) then return 'workspace' end

redis.call('HSET', files, file, string.format('%s %s %d', bytes, owner, now + arrival))
redis.call('ZADD', expiry, expires, file)
charge(owner, bytes)
expire_with_the_last_file()
return false
