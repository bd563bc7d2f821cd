-- Leases due conversations, oldest first. A channel gets another of the worker's slots only while
-- it holds fewer than are free, so a busy channel always leaves room for the others.
--include inbox
local token, milliseconds, batch, free = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local held, take_over = cjson.decode(ARGV[5]), ARGV[6] == '1'
local claims, skipped = {}, 0

while #claims < batch and free > 0 do
  local names = redis.call('ZRANGE', due, '-inf', now, 'BYSCORE', 'LIMIT', skipped, 100)
  if #names == 0 then return {claims, skipped} end
  for _, name in ipairs(names) do
    local channel = channel_of(name)
    if #claims >= batch or (held[channel] or 0) >= free
        or (not take_over and redis.call('HEXISTS', turn_of(name), 'token') == 1) then
      skipped = skipped + 1
    else
      local head = head_of(name)
      if head then
        claims[#claims + 1] = lease(name, head, token, milliseconds)
        held[channel], free = (held[channel] or 0) + 1, free - 1
      else
        remove_head(name)
      end
    end
  end
end
return {claims, 1}
