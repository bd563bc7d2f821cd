-- Leases an account's due conversations: turns that were begun before, and then the line. A channel gets
-- another of the worker's slots only while it holds fewer than are free, so a busy channel always leaves
-- room for the others. Returns the claims, whether more are due, and the milliseconds until the next look
-- and until the next schedule.
--include inbox
local token, milliseconds, batch, free = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local held, take_over, due = cjson.decode(ARGV[5]), ARGV[6] == '1', due_for(ARGV[7])
local SOON = 1000  -- while any worker is busy here, since it may hand a turn over
local claims = {}

-- Says whether any are left between these scores.
local function claim_between(from, to)
  local skipped = 0
  while #claims < batch and free > 0 do
    local names = redis.call('ZRANGE', due, from, to, 'BYSCORE', 'LIMIT', skipped, 100)
    if #names == 0 then return skipped > 0 end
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
  return true
end

local scheduled = redis.call('ZRANGE', timetable_for(ARGV[7]), 0, 0, 'WITHSCORES')[2]
local until_scheduled = scheduled and scheduled - now or false
local first = redis.call('ZRANGE', due, 0, 0, 'WITHSCORES')
if not first[1] then return {claims, 0, false, until_scheduled} end
local wait = first[2] - now
if wait > 0 then
  if redis.call('HEXISTS', turn_of(first[1]), 'token') == 1 then wait = math.min(wait, SOON) end
  return {claims, 0, wait, until_scheduled}
end
local more_begun = claim_between(now - HEAD_START + 1, now)
local more_new = claim_between('-inf', now - HEAD_START)
return {claims, (more_begun or more_new) and 1 or 0, SOON, until_scheduled}
