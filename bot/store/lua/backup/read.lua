-- One piece of a key, from the cursor ARGV[1] (empty at first). Returns the key's type, its expiry time, the
-- values, and the next cursor if there is more. The values are a stretch of a string; members of a list or
-- set; fields each with its value; members each with its score; or a stream's entries, each as its id,
-- the number of its words, and those words.
local key, cursor = KEYS[1], ARGV[1]
local COUNT, BYTES = 500, 1048576
local SCANS = {hash = 'HSCAN', set = 'SSCAN', zset = 'ZSCAN'}
local kind, offset = redis.call('TYPE', key).ok, tonumber(cursor) or 0
local values, following = {}, false

if kind == 'string' then
  values = {redis.call('GETRANGE', key, offset, offset + BYTES - 1)}
  following = redis.call('STRLEN', key) > offset + BYTES and tostring(offset + BYTES)
elseif kind == 'list' then
  values = redis.call('LRANGE', key, offset, offset + COUNT - 1)
  following = #values == COUNT and tostring(offset + COUNT)
elseif kind == 'stream' then
  local entries = redis.call('XRANGE', key, cursor == '' and '-' or '(' .. cursor, '+', 'COUNT', COUNT)
  for _, entry in ipairs(entries) do
    values[#values + 1] = entry[1]
    values[#values + 1] = tostring(#entry[2])
    for _, word in ipairs(entry[2]) do values[#values + 1] = word end
  end
  following = #entries == COUNT and entries[COUNT][1]
elseif SCANS[kind] then
  following, values = unpack(redis.call(SCANS[kind], key, cursor == '' and '0' or cursor, 'COUNT', COUNT))
  following = following ~= '0' and following
elseif kind ~= 'none' then
  return redis.error_reply('ERR a key of the type ' .. kind .. ' cannot be backed up')
end
return {kind, redis.call('PEXPIRETIME', key), values, following}
