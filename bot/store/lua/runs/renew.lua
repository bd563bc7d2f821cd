-- Lists a run, or with no ARGV[2] keeps it listed. Returns 0 once it has been taken off the list.
if ARGV[2] then redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) end
redis.call('EXPIRE', KEYS[1], 30)
return redis.call('HEXISTS', KEYS[1], ARGV[1])
