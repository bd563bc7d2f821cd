--include inbox
local name, ref, message = ARGV[1], ARGV[2], ARGV[3]
local addressed, thread_limit, channel_limit = ARGV[4] == '1', tonumber(ARGV[5]), tonumber(ARGV[6])
local id, author, edited = ARGV[7], ARGV[8], ARGV[9] == '1'
local channel, thread, account = channel_of(name), thread_of(name), account_of(name)
local joined, follower = prefix .. 'joined:' .. thread, prefix .. 'follower:' .. thread

-- A full queue still takes a message from whoever has less than an equal share of it.
local function has_share(counts, limit)
  local people = counts[author] and 0 or 1
  for _ in pairs(counts) do people = people + 1 end
  return (counts[author] or 0) >= math.floor(limit / people)
end

local function is_full()
  if redis.call('XLEN', queue_of(name)) >= thread_limit
      and has_share(count_by_author(entries_of(name)), thread_limit) then
    return true
  end
  if tonumber(redis.call('HGET', prefix .. 'waiting', channel) or 0) < channel_limit then return false end
  local counts, flat = {}, redis.call('HGETALL', senders_of(name))
  for i = 1, #flat, 2 do counts[flat[i]] = tonumber(flat[i + 1]) end
  return has_share(counts, channel_limit)
end

-- An ignored message is not marked seen, because it may arrive again as a mention. Ids grow with
-- time, so comparing them skips a message that was sent before the bot joined but arrived late.
local called_in = redis.call('GET', joined)
local is_later = called_in and (#id > #called_in or (#id == #called_in and id >= called_in))
local muted = redis.call('EXISTS', prefix .. 'muted:' .. thread) == 1
-- Of two bots in one thread, the one that was last addressed takes the follow-ups.
if not addressed and (muted or not is_later or (redis.call('GET', follower) or account) ~= account) then
  return 'ignored'
end

-- The mark names the account that took the message, so that a mention of two bots gets two answers.
-- A message that got no reply may come again with a mention edited in.
local seen, mark = prefix .. 'seen:' .. ref, account == '' and '1' or account
local earlier = addressed and redis.call('GET', seen)
if earlier == 'silent' then
  redis.call('DEL', seen)
elseif earlier and earlier ~= '1' and earlier ~= mark then
  seen = seen .. ':' .. account
end
if not redis.call('SET', seen, mark, 'NX', 'EX', 2 * 86400) then
  -- Its first turn may yet end with no reply, and then looks for this.
  if addressed and edited then redis.call('SET', prefix .. 'mentioned:' .. ref, 1, 'EX', 86400) end
  return 'duplicate'
end
if account ~= '' then adopt(thread, name) end
if is_full() then return 'full' end

redis.call('SET', joined, called_in or id, 'EX', FOLLOWED)
if account ~= '' then redis.call('SET', follower, account, 'EX', FOLLOWED) end
if muted then redis.call('EXPIRE', prefix .. 'muted:' .. thread, FOLLOWED) end
enqueue(name, message, author)
return 'accepted'
