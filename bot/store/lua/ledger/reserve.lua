-- Admits a call while spent plus held is under every budget, so that at most one call overshoots.
--include ledger
local id, hold, budgets, milliseconds = ARGV[1], ARGV[2], cjson.decode(ARGV[3]), ARGV[4]
if redis.call('HEXISTS', holds, id) == 1 then return false end

-- An expired hold is charged in full, because its worker died without reporting the real cost.
for _, abandoned in ipairs(redis.call('ZRANGE', deadlines, '-inf', now, 'BYSCORE')) do
  local charge = release(abandoned)
  if charge then spend(charge) end
end

local blocked = false
for i, budget in ipairs(budgets) do
  local spent = tonumber(redis.call('HGET', prefix .. 'spent:' .. budget.period, budget.counter) or 0)
  if spent >= budget.limit then return {'spent', i - 1} end
  if spent + tonumber(redis.call('HGET', held, budget.counter) or 0) >= budget.limit then
    blocked = {'held', i - 1}
  end
end
if blocked then return blocked end

add(held, cjson.decode(hold), '')
redis.call('HSET', holds, id, hold)
redis.call('ZADD', deadlines, now + milliseconds, id)
redis.call('EXPIRE', holds, KEPT)
redis.call('EXPIRE', deadlines, KEPT)
return false
