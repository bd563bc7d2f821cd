-- Replaces a hold with the real cost. A hold that is gone has been counted already.
--include ledger
if ARGV[1] == '' or release(ARGV[1]) then spend(cjson.decode(ARGV[2])) end
