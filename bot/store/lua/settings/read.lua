-- A channel's and its workspace's settings, or nothing if the caller has this version already.
local prefix, channel = KEYS[1], ARGV[1]
local version = redis.call('HGET', prefix .. 'settings', 'version') or ''
if version == ARGV[2] then return false end
return {version, redis.call('HGETALL', prefix .. 'settings'), redis.call('HGETALL', prefix .. 'settings:' .. channel)}
