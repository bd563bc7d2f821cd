-- Counts one more change to a partition, for the other replicas to see.
local count = redis.call('HINCRBY', KEYS[1], ARGV[1], 1)
redis.call('EXPIRE', KEYS[1], 7 * 86400)
return count
