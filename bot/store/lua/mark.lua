-- Sets a key that expires, unless it is set. Returns what it held. As a script, it runs in a full Redis.
return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'GET', 'EX', ARGV[2])
