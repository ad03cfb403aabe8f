-- wrk script. Arguments: a file of whole requests with byte 30 between them, the one to start at, and 6 characters
-- that set this run's basket ids apart from every other run's.
local before, after, sent = {}, {}, 0
local first, prefix

function init(args)
    for raw in assert(io.open(args[1], "rb")):read("*a"):gmatch("[^\30]+") do
        local from, to = raw:find(("@"):rep(16), 1, true)
        before[#before + 1] = from and raw:sub(1, from - 1) or raw
        after[#before] = from and raw:sub(to + 1) or false
    end
    first, prefix = tonumber(args[2]), args[3]
end

function request()
    sent = sent + 1
    local n = (first + sent) % #before + 1
    return after[n] and ("%s%s%010d%s"):format(before[n], prefix, sent, after[n]) or before[n]
end

function done(summary)
    local errors = summary.errors
    local failed = errors.status + errors.connect + errors.read + errors.write + errors.timeout
    print(("%d %d %d"):format(summary.requests, failed, summary.duration))
end
