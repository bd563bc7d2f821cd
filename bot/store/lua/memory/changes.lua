-- The room's version, whether the log reaches back to the version ARGV[1], the ids that changed since, and
-- how many exchanges and notes there are. Where the log falls short, the ids are those of them all.
--include room
local room, log, since, ids = KEYS[1], KEYS[1] .. 'changes', ARGV[1], {}
local entries = since ~= '' and redis.call('XRANGE', log, since, '+') or {}
if #entries > 0 and entries[1][1] == since then
  for i = 2, #entries do ids[i - 1] = entries[i][2][2] end
  return {entries[#entries][1], 1, ids, tally(room, 'exchange') + tally(room, 'note')}
end

local last = redis.call('XREVRANGE', log, '+', '-', 'COUNT', 1)[1]
local version = last and last[1] or redis.call('XADD', log, '*', 'id', '')
redis.call('PEXPIRE', log, ARGV[2], 'NX')
ids = oldest(room, 'exchange', -1)
for _, id in ipairs(oldest(room, 'note', -1)) do ids[#ids + 1] = id end
return {version, 0, ids, #ids}
