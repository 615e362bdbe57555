use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;

use super::Dsn;
use crate::base::secret::Secret;
use crate::net::syntax::ambiguous_at_sign;
use crate::net::tls::{Mode, TlsArgs};

/// Parses a connection string, and writes it as `user:password@host:port,…/database`.
fn read(text: &str) -> Result<String, String> {
    let dsn = Dsn::parse(text).map_err(|problem| problem.to_string())?;
    let servers = dsn
        .servers(Some(5432))
        .map_err(|problem| problem.to_string())?;
    let servers: Vec<String> = servers
        .iter()
        .map(|(host, port)| format!("{host}:{port}"))
        .collect();
    let password = dsn.password.as_ref().map_or("", Secret::expose);
    Ok(format!(
        "{}:{password}@{}/{}",
        dsn.user.unwrap_or_default(),
        servers.join(","),
        dsn.database.unwrap_or_default()
    ))
}

#[test]
fn every_dialect_reaches_the_same_place() {
    for text in [
        "postgres://app:pw@db/todo",
        "POSTGRESQL://app:pw@db:5432/todo?sslmode=disable&connect_timeout=4",
        "postgresql://db/todo?user=app&password=pw",
        "postgresql:///todo?host=db&user=app&amp;password=pw",
        "postgresql://other:1/x?host=db&port=5432&dbname=todo&User=app&PASSWORD=pw",
        "postgresql+psycopg2://app:pw@db/todo",
        "postgresql://app:pw@db/todo?schema=public&pgbouncer=true",
        "jdbc:postgresql://db:5432/todo?user=app&password=pw",
        "r2dbc:pool:postgresql://app:pw@db/todo",
        "host=db port=5432 user=app password='pw' dbname=todo",
        "HOST = db\n USER = 'app'\n password=pw dbname=todo",
        "Host=db;Port=5432;Database=todo;Username=app;Password=pw",
        "Server=db;Database=todo;User Id=app;Password=pw;SSL Mode=Prefer;Pooling=true;",
        "Password=pw;User ID=app; Data Source=tcp:db,5432; Initial Catalog=\"todo\"",
        "server=db:5432;uid=app;pwd='pw';database=todo",
        "pgsql:host=db;dbname=todo;user=app;password=pw",
        "app:pw@tcp(db:5432)/todo",
        "mysql://app:pw@tcp(db)/todo?parseTime=true",
        "app:pw@db/todo",
        "db:5432,user=app,password=pw,defaultDatabase=todo",
    ] {
        for wrapped in [
            text.to_owned(),
            format!("  {text} \r\n"),
            format!("\"{text}\"\n"),
            format!("'{text}'"),
        ] {
            assert_eq!(
                read(&wrapped).as_deref(),
                Ok("app:pw@db:5432/todo"),
                "{wrapped}"
            );
        }
    }
}

#[test]
fn hosts_come_in_lists_and_in_every_form() {
    for (text, expected) in [
        ("postgresql://dead:1,db/todo", ":@dead:1,db:5432/todo"),
        ("host=a,b port=1,2", ":@a:1,b:2/"),
        ("host=a,b port=7", ":@a:7,b:7/"),
        ("[::1]:80", ":@::1:80/"),
        ("::1", ":@::1:5432/"),
        ("postgres://%2Frun%2Fpg:7/todo", ":@/run/pg:7/todo"),
        (
            "postgres://:7/todo?host=/cloudsql/p:r:i",
            ":@/cloudsql/p:r:i:7/todo",
        ),
        ("app@unix(/run/my.sock)/todo", "app:@/run/my.sock:5432/todo"),
        ("jdbc:postgresql:todo", ":@localhost:5432/todo"),
    ] {
        assert_eq!(read(text).as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn unescaped_passwords_are_read_whole() {
    for (text, password) in [
        ("postgres://app:k9/x?z#1@db/todo", "k9/x?z#1"),
        ("postgres://app:p@ss@db/todo", "p@ss"),
        ("postgres://app:123/x@db/todo", "123/x"),
        ("postgres://app:a@b/c?d=e@db/todo", "a@b/c?d=e"),
        ("postgresql://db/todo?user=app&password=p@ss", "p@ss"),
        (
            "postgresql://db:5432/todo?user=app&password=p@ss/x",
            "p@ss/x",
        ),
        ("postgres://app:pw@db/todo?application_name=a@b", "pw"),
        ("postgres://app:%252F%zz@db/todo", "%2F%zz"),
        ("postgres://db/todo?user=app&password=a+b", "a+b"),
        ("jdbc:postgresql://db/todo?user=app&password=a+b", "a b"),
        ("app:a%2Fb@tcp(db)/todo", "a%2Fb"),
        ("password=a;b host=db user=app dbname=todo", "a;b"),
        ("Host=db;Password=a b=c;User Id=app;Database=todo", "a b=c"),
    ] {
        assert_eq!(
            read(text),
            Ok(format!("app:{password}@db:5432/todo")),
            "{text}"
        );
    }
}

#[test]
fn what_cannot_be_read_one_way_is_refused_without_being_repeated() {
    for text in [
        "postgres://app:123/hunter2@db",
        "postgres://db:5432/todo?other=hunter2@b",
        "postgres://app:hunter2",
        "postgres://app:a@hunter2/b?user=x@db",
        "jdbc:oracle:thin:app/hunter2@//db:1521/service",
        "postgres://db/todo?password=a&hunter2",
        "host=db password=my hunter2",
        "host=db password='hunter2",
        "host=db user= password=hunter2",
        "Host=db;Password=a;hunter2",
        "DATABASE_URL=postgres://app:hunter2@db/todo",
        "postgres://app:hunter2@$(DB_HOST)/todo",
        "postgres://app:hunter2@db/a\npostgres://b",
    ] {
        let problem = read(text).expect_err(text);
        assert!(!problem.contains("hunter2"), "{problem}");
    }
}

#[test]
fn a_request_for_tls_is_never_dropped() {
    for (parameters, mode) in [
        ("ssl=true", Mode::Require),
        ("ssl=require", Mode::Require),
        ("sslmode=disable&ssl=1", Mode::Require),
        ("useSSL=true&verifyServerCertificate=true", Mode::VerifyCa),
        ("ssl-mode=VERIFY_IDENTITY", Mode::VerifyFull),
        ("SSL%20Mode=VerifyFull", Mode::VerifyFull),
        ("tls=skip-verify", Mode::Require),
        ("tls=custom", Mode::VerifyFull),
        ("sslaccept=strict", Mode::VerifyFull),
        ("useSSL=false", Mode::Disable),
    ] {
        let mut dsn = Dsn::parse(&format!("x://db/todo?{parameters}")).unwrap();
        let params = dsn.take_tls().unwrap();
        let (found, _) = TlsArgs::default().over(params, Mode::Prefer).unwrap();
        assert_eq!(found, mode, "{parameters}");
    }
}

/// Returns a connection string with this password in each dialect.
fn dialects(password: &str) -> [String; 6] {
    let escaped = utf8_percent_encode(password, NON_ALPHANUMERIC);
    [
        format!("postgres://app:{escaped}@db/todo"),
        format!("postgres://db/todo?user=app&password={escaped}"),
        format!("jdbc:postgresql://db/todo?password={escaped}&user=app"),
        format!(
            "password='{}' host=db user=app dbname=todo",
            password.replace('\\', r"\\").replace('\'', r"\'")
        ),
        format!(
            "Host=db;Password=\"{}\";Username=app;Database=todo",
            password.replace('"', "\"\"")
        ),
        format!(
            "Password='{}';Host=db;Username=app;Database=todo",
            password.replace('\'', "''")
        ),
    ]
}

/// Matches text that is rich in the separators and keywords of the dialects.
const AWKWARD: &str = r#"([ -~é\n]|[@:/?&=;,' "\\%]|host=|password=|://){1,12}"#;

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn nothing_panics_the_parser(
        start in "|postgres://|jdbc:|host=|Host=a;",
        rest in prop_oneof![AWKWARD, "\\PC{0,30}"],
    ) {
        if let Ok(mut dsn) = Dsn::parse(&format!("{start}{rest}")) {
            let _ = (dsn.take_tls(), dsn.endpoint(None), dsn.ignored());
        }
    }

    #[test]
    fn any_password_survives_every_dialect(password in prop_oneof![AWKWARD, "\\PC{1,20}"]) {
        for text in dialects(&password) {
            prop_assert_eq!(read(&text), Ok(format!("app:{password}@db:5432/todo")), "{}", text);
        }
    }

    #[test]
    fn a_pasted_password_is_read_whole_or_refused(password in "([ -$&-~]|[@:/?#=]){1,16}") {
        let url = format!("postgres://app:{password}@db/todo");
        let go_dsn = format!("app:{password}@tcp(db:5432)/todo");
        for text in [url, go_dsn] {
            match read(&text) {
                Ok(found) => prop_assert_eq!(found, format!("app:{password}@db:5432/todo")),
                Err(problem) => prop_assert_eq!(problem, ambiguous_at_sign().to_string()),
            }
        }
    }
}
