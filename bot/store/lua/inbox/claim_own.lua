-- For a process that can answer only its own message. A message ahead of it that has gone
-- unclaimed for 2 s is dropped, because the process that sent it has ended.
--include inbox
local name, message, token, milliseconds = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local head = head_of(name)
local due_at = tonumber(redis.call('ZSCORE', due_of(name), name) or now)

if not head then return 'gone' end
if due_at > now then return false end
if head[2][2] == message then return lease(name, head, token, milliseconds) end
if now - due_at > 2000 then remove_head(name) end
return false
