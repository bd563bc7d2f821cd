--include ledger
redis.call('ZADD', deadlines, 'XX', now + ARGV[2], ARGV[1])
