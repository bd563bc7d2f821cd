-- Applies a change and records it, unless the workspace's settings moved since the caller read them.
local prefix, suffix, expected, version, change = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local settings, history = prefix .. 'settings' .. suffix, prefix .. 'history' .. suffix
if (redis.call('HGET', prefix .. 'settings', 'version') or '') ~= expected then return 'stale' end

local function blob_of(setting)
  local name = setting and setting ~= '' and cjson.decode(setting).blob
  return name and name ~= '' and prefix .. 'blob:' .. name
end

for i = 5, #ARGV, 2 do
  local blob = blob_of(ARGV[i + 1])
  if blob and redis.call('EXISTS', blob) == 0 then return 'expired' end
end
for i = 5, #ARGV, 2 do
  local key, setting = ARGV[i], ARGV[i + 1]
  local old, new = blob_of(redis.call('HGET', settings, key)), blob_of(setting)
  if old then redis.call('EXPIRE', old, 7 * 86400) end  -- long enough to undo
  if new then redis.call('PERSIST', new) end
  if setting == '' then redis.call('HDEL', settings, key) else redis.call('HSET', settings, key, setting) end
end
redis.call('HSET', prefix .. 'settings', 'version', version)
redis.call('LPUSH', history, change)
redis.call('LTRIM', history, 0, 199)
redis.call('EXPIRE', history, 365 * 86400)
return 'changed'
