use serde_json::json;

use crate::health::lua::HealthScript;
use crate::health::state::Health;
use crate::health::state::State::{Suspended, Unknown};
use crate::health::table::ScriptTable;

fn run(source: &str) -> Health {
    HealthScript::new("health.lua", source)
        .run(&json!({"n": 2.0, "none": null, "list": ["a", null, "b"]}))
}

#[test]
fn scripts_have_argo_cds_dialect() {
    let source = r#"
        local os = require("os")
        assert(obj.none == nil and os.time() > 0 and os.date("!%Y", 0) == "1970" and math.floor(1.5) == 1)
        for _ = 1, 2 do goto continue ::continue:: end
        assert(not pcall(error) and select(2, xpcall(error, function() return 7 end)) == 7)
        return {status = "Suspended", message = obj.n .. table.getn(obj.list) .. string.upper(unpack(obj.list))}"#;
    assert_eq!(run(source), Suspended.because("22A"));
}

#[test]
fn a_script_that_misbehaves_is_unknown() {
    for (source, message) in [
        ("error('boom')", "health.lua:1: boom"),
        ("return {status = 'Fine'}", "\"Fine\""),
        ("return 1", "did not return a table"),
        ("io.open('/etc/passwd')", "global 'io'"),
        ("os.execute('true')", "field 'execute'"),
        ("dofile('/etc/passwd')", "global 'dofile'"),
        ("require('io')", "module 'io' not found"),
        ("return string.rep('x', 1 << 30)", "32 MiB"),
        ("local function f() return 1 + f() end f()", "failed"),
        (
            "while true do pcall(function() while true do end end) end",
            "more than 1s",
        ),
    ] {
        let health = run(source);
        assert!(
            health.state == Unknown && health.message.contains(message),
            "{source}: {health:?}"
        );
    }
}

#[test]
fn a_glob_matches_across_the_slash_and_an_invalid_one_matches_nothing() {
    let nested = format!("{}*{}", "{".repeat(100_000), "}".repeat(100_000));
    let huge = "?*".repeat(200_000);
    for (glob, key, is_match) in [
        ("*", "apps/Deployment", true),
        ("*/*", "Secret", false),
        ("**/*", "Secret", false),
        ("***/Job", "batch/Job", true),
        ("batch/{,Cron}Job", "batch/Job", true),
        ("batch/[A-K]o?", "batch/Job", true),
        ("batch/{Job", "batch/Job", false),
        (&nested, "batch/Job", false),
        (&huge, "batch/Job", false),
    ] {
        let mut table = ScriptTable::default();
        table.insert(glob.into(), HealthScript::new("test", ""));
        assert_eq!(table.find(key).is_some(), is_match, "{glob:.20} {key}");
    }
}
