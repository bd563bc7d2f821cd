-- Runs one read command. It is a script so that a patient Runner retries it during an outage.
return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
