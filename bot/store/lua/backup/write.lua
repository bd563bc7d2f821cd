-- Adds a piece, as read.lua gave it, to a key. Returns 0 if the key has expired since.
local key, kind, first, expires = KEYS[1], ARGV[1], ARGV[2] == '1', tonumber(ARGV[3])
local COMMANDS = {string = 'APPEND', list = 'RPUSH', set = 'SADD', hash = 'HSET', zset = 'ZADD'}
local FROM, WORDS = 4, 1000  -- Lua cannot unpack many more
local gone = kind == 'none' or (expires >= 0 and expires <= now)
if first or gone then redis.call('UNLINK', key) end
if gone then return 0 end

if kind == 'stream' then
  local at = FROM
  while at < #ARGV do
    local last = at + 1 + ARGV[at + 1]
    redis.call('XADD', key, ARGV[at], unpack(ARGV, at + 2, last))
    at = last + 1
  end
else
  if kind == 'zset' then
    for i = FROM, #ARGV, 2 do ARGV[i], ARGV[i + 1] = ARGV[i + 1], ARGV[i] end
  end
  for i = FROM, #ARGV, WORDS do redis.call(COMMANDS[kind], key, unpack(ARGV, i, math.min(i + WORDS - 1, #ARGV))) end
end
if expires >= 0 then redis.call('PEXPIREAT', key, expires) else redis.call('PERSIST', key) end
return 1
