//! The flags of curl that a gate has no use for.

use crate::probes::shared::ClientFlags;

const ONLY_BASIC: &str =
    "only -u (Basic), --bearer and -H log in; --status 401 accepts a server that asks for a login";
const NO_NETRC: &str = "use -u USER:file:PATH";
const NO_SOCKS: &str = "give an HTTP proxy with -x";
const FINAL_URL: &str = "give the URL that the redirect leads to";
const USE_CURL: &str = "leave it out, or run curl with exec";

pub const FLAGS: ClientFlags = ClientFlags {
    client: "curl",
    ignored: &[
        // A gate has its own pauses and deadline.
        "--retry N",
        "--retry-delay SECONDS",
        "--retry-max-time SECONDS",
        "--retry-all-errors",
        "--retry-connrefused",
        // They shape curl's output.
        "-w --write-out FORMAT",
        "-i --include --show-headers",
        "-D --dump-header FILE",
        "-N --no-buffer",
        "-# --progress-bar",
        "--no-progress-meter",
        "--stderr FILE",
        "--trace FILE",
        "--trace-ascii FILE",
        "--trace-time",
        // They ask for what is done anyway.
        "--fail-with-body",
        "--fail-early",
        "--basic",
        "--proxy-basic",
        "-g --globoff",
        "--http2",
        "-1 --tlsv1",
        "--tlsv1.0",
        "--tlsv1.1",
        "--tlsv1.2",
        "--cert-type TYPE",
        "--key-type TYPE",
        "--ssl-no-revoke",
        "--disable",
        "-Z --parallel",
        // Each attempt has one new connection.
        "--no-keepalive",
        "--keepalive-time SECONDS",
        "--no-sessionid",
        "--tcp-nodelay",
    ],
    refused: &[
        ("-O --remote-name", "a gate saves nothing; leave it out"),
        ("-T --upload-file", "use -X PUT -d @PATH"),
        (
            "-F --form",
            "use -d with -H 'Content-Type: multipart/form-data; boundary=…'",
        ),
        (
            "--url-query",
            "put it in the URL, or use -G --data-urlencode",
        ),
        ("-r --range", "use -H 'Range: bytes=…'"),
        ("-z --time-cond", "use -H 'If-Modified-Since: …'"),
        (
            "-c --cookie-jar",
            "no cookie is kept; send one with -b NAME=VALUE",
        ),
        ("-K --config", "give its options as arguments"),
        ("-n --netrc", NO_NETRC),
        ("--netrc-file", NO_NETRC),
        ("--anyauth", ONLY_BASIC),
        ("--aws-sigv4", ONLY_BASIC),
        ("--digest", ONLY_BASIC),
        ("--negotiate", ONLY_BASIC),
        ("--ntlm", ONLY_BASIC),
        ("--location-trusted", FINAL_URL),
        ("--post301", FINAL_URL),
        ("--post302", FINAL_URL),
        (
            "--connect-to",
            "use --resolve, or that address with -H 'Host: …' and --tls-server-name",
        ),
        (
            "-U --proxy-user",
            "put the login in the proxy's URL, best as -x env:NAME",
        ),
        ("--proxy-cacert", "--cacert applies to the proxy too"),
        ("--proxy-insecure", "-k applies to the proxy too"),
        (
            "-p --proxytunnel",
            "only https:// is tunnelled; leave it out",
        ),
        ("--socks5", NO_SOCKS),
        ("--socks5-hostname", NO_SOCKS),
        ("--capath", "use --cacert FILE, or set SSL_CERT_DIR"),
        ("--pass", "give --key a key that has no password"),
        (
            "--pinnedpubkey",
            "give the server's own certificate with --cacert",
        ),
        ("--cert-status", USE_CURL),
        ("--crlfile", USE_CURL),
        ("--ciphers", USE_CURL),
        ("--http3", USE_CURL),
        ("--path-as-is", USE_CURL),
        ("--interface", USE_CURL),
        ("-Y --speed-limit", "-m limits an attempt"),
        ("-y --speed-time", "-m limits an attempt"),
    ],
};
