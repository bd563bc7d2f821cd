-- Follows a thread in which the bot spoke unasked. Every id is later than 0.
--include inbox
local thread = thread_of(ARGV[1])
redis.call('SET', prefix .. 'joined:' .. thread, 0, 'NX', 'EX', FOLLOWED)
redis.call('SET', prefix .. 'follower:' .. thread, account_of(ARGV[1]), 'NX', 'EX', FOLLOWED)
