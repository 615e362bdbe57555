//! Running one of Argo CD's Lua health checks, with no files, processes or network.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use mlua::{HookTriggers, Lua, LuaOptions, StdLib, VmState};
use serde_json::Value;

use super::{Health, State};
use crate::manifest::Object;

const TIME_LIMIT: Duration = Duration::from_secs(1);
const MEMORY_LIMIT: usize = 32 << 20;
/// What one call may take, with the allocator's overhead.
pub const SCRIPT_MEMORY: usize = MEMORY_LIMIT + MEMORY_LIMIT / 4;
/// A pattern match cannot be interrupted, so its thread is left behind with its memory: one for each script,
/// and this many in all.
const MAX_STUCK: usize = 2;

/// Argo CD's dialect is Lua 5.1 with `goto`; this is what 5.4 needs to run the same scripts.
const PRELUDE: &str = r#"
local overdue = ...
os = { time = os.time, date = os.date, difftime = os.difftime }
local modules = { os = os, string = string, table = table, math = math }
function require(name) return modules[name] or error("module '" .. tostring(name) .. "' not found", 2) end
function table.getn(list) return #list end
function table.maxn(list)
    local max = 0
    for key in next, list do if math.type(key) == "integer" and key > max then max = key end end
    return max
end
local function whole(number) return math.tointeger(number) or number end
function math.mod(a, b) return a % b end
function math.pow(a, b) return whole(a ^ b) end
function math.log10(a) return whole(math.log(a, 10)) end
function math.ldexp(a, b) return whole(a * 2 ^ b) end
function math.sinh(a) return (math.exp(a) - math.exp(-a)) / 2 end
function math.cosh(a) return (math.exp(a) + math.exp(-a)) / 2 end
function math.tanh(a) return 1 - 2 / (math.exp(2 * a) + 1) end
math.atan2, string.gfind = math.atan, string.gmatch
function print() end
unpack, dofile, loadfile, load, warn, string.dump = table.unpack
local protected = pcall
local function unless_overdue(...) if overdue() then error("overdue", 0) end return ... end
function pcall(...) return unless_overdue(protected(...)) end
local function handled(handler, ok, ...) if ok then return ok, ... end return false, handler(...) end
function xpcall(work, handler, ...) return handled(handler, pcall(work, ...)) end
"#;

#[derive(Clone, PartialEq)]
pub struct Script {
    name: String,
    source: Arc<str>,
}

impl Script {
    pub fn new(name: impl Into<String>, source: &str) -> Self {
        Self {
            name: name.into(),
            source: source.into(),
        }
    }

    pub fn check_syntax(&self) -> Result<(), String> {
        let lua = Lua::new_with(StdLib::NONE, LuaOptions::default());
        lua.and_then(|lua| self.compile(&lua).map(drop))
            .map_err(|error| format!("the health script does not compile: {}", describe(&error)))
    }

    pub fn run(&self, object: &Value) -> Health {
        let too_slow = || {
            failure(&format!(
                "it ran for more than {}",
                crate::base::text::duration(TIME_LIMIT)
            ))
        };
        if stuck().contains(self) {
            return too_slow();
        } else if stuck().len() >= MAX_STUCK {
            return failure("it was not run, because other scripts are stuck");
        }
        let (script, object) = (self.clone(), object.clone());
        let (sender, answer) = mpsc::channel();
        let ends = Instant::now() + TIME_LIMIT;
        let spawned = std::thread::Builder::new().spawn(move || {
            drop(
                sender.send(
                    script
                        .evaluate(object, ends)
                        .map_err(|error| describe(&error)),
                ),
            )
        });
        match (answer.recv_timeout(TIME_LIMIT + TIME_LIMIT / 10), spawned) {
            (Ok(Ok(health)), _) => health,
            (Ok(Err(_)), _) if Instant::now() >= ends => too_slow(),
            (Ok(Err(error)), _) => failure(&error),
            (Err(_), Err(error)) => failure(&error.to_string()),
            (Err(_), Ok(thread)) => {
                let script = self.clone();
                stuck().push(script.clone());
                let _ = std::thread::Builder::new().spawn(move || {
                    let _ = thread.join();
                    stuck().retain(|other| *other != script);
                });
                too_slow()
            }
        }
    }

    fn evaluate(&self, object: Value, ends: Instant) -> mlua::Result<Health> {
        let lua = Lua::new_with(
            StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::OS,
            LuaOptions::default(),
        )?;
        lua.load(PRELUDE)
            .call::<()>(lua.create_function(move |_, ()| Ok(Instant::now() >= ends))?)?;
        lua.globals().set("obj", to_lua(&lua, &object)?)?;
        let is_going_away = Object::new(&object).is_going_away();
        drop(object);
        lua.set_memory_limit(lua.used_memory() + MEMORY_LIMIT)?;
        lua.set_hook(
            HookTriggers::new().every_nth_instruction(1_000),
            move |_, _| {
                if Instant::now() < ends {
                    Ok(VmState::Continue)
                } else {
                    Err(mlua::Error::runtime("overdue"))
                }
            },
        )?;

        let mlua::Value::Table(result) = self.compile(&lua)?.call(())? else {
            return Ok(failure("it did not return a table"));
        };
        let text = |field| {
            result
                .raw_get::<Option<mlua::LuaString>>(field)
                .map(|text| text.map(|text| text.to_string_lossy()).unwrap_or_default())
        };
        // Argo CD has no `deletionMessage`. It stays for the scripts that use it.
        let (status, deletion_message) = (text("status")?, text("deletionMessage")?);
        if is_going_away && !deletion_message.is_empty() {
            return Ok(State::Progressing.because(deletion_message));
        }
        Ok(
            match serde_json::from_value::<State>(status.as_str().into()) {
                Ok(state) => state.because(text("message")?),
                Err(_) => failure(&format!(
                    "it returned the status \"{status}\", which is not one of Argo CD's"
                )),
            },
        )
    }

    fn compile(&self, lua: &Lua) -> mlua::Result<mlua::Function> {
        lua.load(&*self.source)
            .set_name(format!("@{}", self.name))
            .set_mode(mlua::chunk::ChunkMode::Text)
            .into_function()
    }
}

fn stuck() -> MutexGuard<'static, Vec<Script>> {
    static STUCK: Mutex<Vec<Script>> = Mutex::new(Vec::new());
    STUCK.lock().unwrap_or_else(PoisonError::into_inner)
}

fn failure(cause: &str) -> Health {
    State::Unknown.because(format!("the health script failed: {cause}"))
}

fn describe(error: &mlua::Error) -> String {
    match error {
        mlua::Error::MemoryError(_) => {
            format!("it used more than {} MiB of memory", MEMORY_LIMIT >> 20)
        }
        mlua::Error::SyntaxError { message, .. } => message.clone(),
        mlua::Error::RuntimeError(message) => message
            .split("\nstack traceback")
            .next()
            .unwrap_or_default()
            .into(),
        other => other.to_string().lines().next().unwrap_or_default().into(),
    }
}

fn to_lua(lua: &Lua, value: &Value) -> mlua::Result<mlua::Value> {
    Ok(match value {
        Value::Null => mlua::Value::Nil,
        Value::Bool(flag) => mlua::Value::Boolean(*flag),
        // 5.1 prints a whole number without `.0`; 5.4 does so only for an integer.
        Value::Number(number) => match (number.as_i64(), number.as_f64().unwrap_or_default()) {
            (Some(whole), _) => mlua::Value::Integer(whole),
            (None, real) if real == real as i64 as f64 => mlua::Value::Integer(real as i64),
            (None, real) => mlua::Value::Number(real),
        },
        Value::String(text) => mlua::Value::String(lua.create_string(text)?),
        Value::Array(items) => {
            let items = items
                .iter()
                .filter(|item| !item.is_null())
                .map(|item| to_lua(lua, item));
            mlua::Value::Table(lua.create_sequence_from(items.collect::<mlua::Result<Vec<_>>>()?)?)
        }
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(name, member)| Ok((name.as_str(), to_lua(lua, member)?)));
            mlua::Value::Table(lua.create_table_from(members.collect::<mlua::Result<Vec<_>>>()?)?)
        }
    })
}
