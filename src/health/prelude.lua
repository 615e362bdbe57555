-- Runs before each health script. Argo CD's dialect is Lua 5.1 with `goto`, and this is what 5.4
-- needs to run the same scripts. Its argument says whether the script's time is up.
local is_overdue = ...

-- A script has no files, processes or output, and cannot load code.
os = { time = os.time, date = os.date, difftime = os.difftime }
dofile = nil
loadfile = nil
load = nil
warn = nil
string.dump = nil
function print() end

local modules = { os = os, string = string, table = table, math = math }
function require(name)
    return modules[name] or error("module '" .. tostring(name) .. "' not found", 2)
end

-- The functions that Lua has dropped or renamed since 5.1.
unpack = table.unpack
string.gfind = string.gmatch
math.atan2 = math.atan

function table.getn(list) return #list end

function table.maxn(list)
    local max = 0
    for key in next, list do
        if math.type(key) == "integer" and key > max then max = key end
    end
    return max
end

-- 5.1 prints a whole number without `.0`; 5.4 does so only for an integer.
local function whole(number) return math.tointeger(number) or number end
function math.mod(a, b) return a % b end
function math.pow(a, b) return whole(a ^ b) end
function math.log10(a) return whole(math.log(a, 10)) end
function math.ldexp(a, b) return whole(a * 2 ^ b) end
function math.sinh(a) return (math.exp(a) - math.exp(-a)) / 2 end
function math.cosh(a) return (math.exp(a) + math.exp(-a)) / 2 end
function math.tanh(a) return 1 - 2 / (math.exp(2 * a) + 1) end

-- The time limit is raised as an error, so a script must not be able to catch it and go on.
local real_pcall = pcall
local function unless_overdue(...)
    if is_overdue() then error("overdue", 0) end
    return ...
end
function pcall(...) return unless_overdue(real_pcall(...)) end

local function handled(handler, ok, ...)
    if ok then return ok, ... end
    return false, handler(...)
end
function xpcall(work, handler, ...) return handled(handler, pcall(work, ...)) end
