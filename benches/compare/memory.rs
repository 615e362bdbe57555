//! The heaviest inputs that docs/limits.md allows.

use crate::measure::{Line, against_goal, section};
use crate::support::nginx::Nginx;
use crate::support::process::{scratch_dir, write};

/// Each case and its command. Several attempts show that memory is given back between them.
fn cases(web: &Nginx, dir: &tempfile::TempDir) -> Vec<(&'static str, String)> {
    web.serve("large", vec![b'x'; 16 << 20]);
    web.serve("dense", format!(r#"{{"items":[{}0]}}"#, r#"{"a":1},"#.repeat(21_000)));
    web.serve(
        "both",
        format!(r#"{{"items":[{}0],"rest":"{}"}}"#, r#"{"a":1},"#.repeat(21_000), "x".repeat(15 << 20)),
    );
    web.serve("deep", format!(r#"{}{{"status":1}}{}"#, r#"{"a":"#.repeat(120), "}".repeat(120)));
    let urls = |count: usize, path: &str| format!("{} ", web.url(path)).repeat(count);
    let patterns: String = (0..40).map(|number| format!(r" --body-regex '\w{{150}}{number}|x'")).collect();
    vec![
        ("12 bodies of 16 MiB", format!("http {} --body y", urls(12, "/large"))),
        ("500 bodies of 16 MiB", format!("http {} --body y", urls(500, "/large"))),
        ("The same over HTTP/2", format!("http {} --body y --http2-prior-knowledge", urls(500, "/large"))),
        (
            "100 JSON bodies with the most objects allowed",
            format!("http {} --jsonpath items..b", urls(100, "/dense")),
        ),
        (
            "12 of 15 MiB, each attempt abandoned after 300 ms",
            format!("http {} --jsonpath items..b -m 300ms", urls(12, "/both")),
        ),
        (
            "`$..*..*..*..status` on a body 120 deep",
            format!("http {} --jsonpath '$..*..*..*..status=2'", urls(1, "/deep")),
        ),
        (
            "40 regular expressions of 7 MiB, and 12 bodies of 16 MiB",
            format!("http {} {patterns}", urls(12, "/large")),
        ),
        (
            "500 requests with a body of 1 MiB",
            format!("http {} -d @{}", urls(500, "/none"), write(dir, "body", vec![b'x'; 1 << 20])),
        ),
        (
            "200 programs that print 2 MiB",
            format!("exec {} --expect y", "'head -c 2097152 /dev/zero' ".repeat(200)),
        ),
    ]
}

pub fn measure() -> String {
    let (web, dir) = (Nginx::start(""), scratch_dir());
    let row = |(case, gate): (&str, String)| {
        let peak = Line::new(&format!("waitfor -t 15s {gate}")).peak_mib();
        vec![case.into(), format!("{peak:.1} MiB"), against_goal("100 MiB", peak < 100.0)]
    };
    let rows: Vec<_> = cases(&web, &dir).into_iter().map(row).collect();
    section("The heaviest inputs", &["", "Peak memory", "Goal"], &rows)
}
