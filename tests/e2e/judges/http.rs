//! curl fetches a page whole, following redirects and decompressing it, and looks for the text in it.

use super::Judge;
use crate::support::certificates::pem;
use crate::support::nginx::Nginx;
use crate::support::process::{free_port, tool};
use crate::support::run::waitfor;
use crate::support::scripted::Scripted;

#[test]
fn curl() {
    let mut judge = Judge::new("docs/http.md", "curl");
    let mut compare = |state: &str, should_work: bool, call: &str, text: Option<&str>| {
        let mut curl = tool("curl");
        curl.env_clear()
            .args(["-fsL", "--compressed", "--max-redirs", "10"]);
        let fetched = curl
            .args(shell_words::split(call).unwrap())
            .output()
            .unwrap();
        let has_text = String::from_utf8_lossy(&fetched.stdout).contains(text.unwrap_or_default());
        let assertion = text
            .map(|text| format!("--body '{text}'"))
            .unwrap_or_default();
        let gate = waitfor(&format!("--once http {call} {assertion}")).run();
        judge.compare(
            state,
            should_work,
            fetched.status.success() && has_text,
            &gate,
        );
    };

    let web = Nginx::start(&format!(
        "location /empty {{ return 204; }}
         location /unchanged {{ return 304; }}
         location /private {{ if ($http_x_key != open) {{ return 401; }} return 200 ok; }}
         location /limited {{ return 429; }}
         location /gateway {{ proxy_pass http://127.0.0.1:{}; }}
         location /dropped {{ return 444; }}
         location /moved {{ return 301 /ok; }}
         location /moved-to-error {{ return 302 /none; }}
         location /loop {{ return 302 /loop; }}
         location /zipped {{ gzip on; gzip_types *; gzip_min_length 1; }}",
        free_port()
    ));
    web.serve("maintenance", "back soon");
    web.serve("zipped", "all systems go ".repeat(50));
    for (state, should_work, rest, text) in [
        ("Up", true, "/ok", Some("ok")),
        ("No content", true, "/empty", None),
        ("A 304", true, "/unchanged", None),
        ("Starting", false, "/none", None),
        (
            "A maintenance page with status 200",
            false,
            "/maintenance",
            Some("ok"),
        ),
        ("No login", false, "/private", None),
        ("A login", true, "/private -H 'X-Key: open'", None),
        ("Rate limited", false, "/limited", None),
        ("A gateway with no backend", false, "/gateway", None),
        ("It closes without an answer", false, "/dropped", None),
        ("Moved", true, "/moved", Some("ok")),
        ("Moved to an error", false, "/moved-to-error", None),
        ("A loop of redirects", false, "/loop", None),
        (
            "It compresses on request",
            true,
            "/zipped",
            Some("all systems go"),
        ),
        (
            "A compressed body, under an assertion",
            true,
            "/zipped -H 'Accept-Encoding: gzip'",
            Some("go all systems go"),
        ),
    ] {
        compare(state, should_work, &web.url(rest), text);
    }
    compare(
        "Down",
        false,
        &format!("http://127.0.0.1:{}", free_port()),
        None,
    );

    let cut = Scripted::http(|_, _| "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nok".into());
    compare(
        "A body that is cut short, with no assertion on it",
        false,
        &cut.address(),
        None,
    );
    compare(
        "A body that is cut short, under an assertion",
        false,
        &cut.address(),
        Some("ok"),
    );

    for (state, should_work, certificate, scheme) in [
        ("TLS", true, "server", "https"),
        ("An expired certificate", false, "expired", "https"),
        ("Another host's certificate", false, "other-name", "https"),
        ("Plain HTTP to a TLS port", false, "server", "http"),
    ] {
        let server = Nginx::with_certificate(certificate, "");
        compare(
            state,
            should_work,
            &format!(
                "{scheme}://127.0.0.1:{}/ok --cacert {}",
                server.port,
                pem("ca.crt")
            ),
            None,
        );
    }
    judge.agrees_with_docs();
}
