//! Each probe that wait4x has too, against a target that is already ready.

use crate::measure::{megabytes, ratio, section, side_by_side};
use crate::support::dnsmasq::Dnsmasq;
use crate::support::nginx::Nginx;
use crate::support::process::free_port;
use crate::support::redis::Redis;
use crate::support::{SECRET, kafka, mongodb, mysql, postgres, rabbitmq};

pub fn measure() -> String {
    let same =
        |probe: &'static str, target: String| (probe, target.clone(), format!("{probe} {target}"));
    let row = |(probe, ours, theirs): (&str, String, String)| {
        let [time, memory] = side_by_side(
            &format!("waitfor {probe} {ours}"),
            &format!("wait4x {theirs}"),
        );
        vec![format!("`{probe}`"), time, memory, String::new()]
    };

    let (web, redis, mariadb, name_port) = (
        Nginx::start(""),
        Redis::start(""),
        mysql::mariadb(),
        free_port(),
    );
    let _names = Dnsmasq::on(name_port, "--host-record=db.test,127.0.0.1");
    let name = format!("db.test. --nameserver 127.0.0.1:{name_port}");
    let database = format!("{}?sslmode=disable", postgres::shared().url());
    let mut rows = Vec::from(
        [
            same("tcp", format!("127.0.0.1:{}", web.port)),
            same("http", web.url("/ok")),
            ("dns", format!("{name} --type A"), format!("dns A {name}")),
            same("exec", "true".into()),
            (
                "postgres",
                database.clone(),
                format!("postgresql {database}"),
            ),
            (
                "mysql",
                mariadb.url(),
                format!("mysql app:{SECRET}@tcp({})/todo", mariadb.address()),
            ),
            same("redis", format!("redis://{}", redis.address())),
        ]
        .map(row),
    );

    // Each starts only now, so that it takes no time from the rows before it.
    rows.push(row(same("mongodb", mongodb::mongodb().url())));
    rows.push(row(same("rabbitmq", rabbitmq::rabbitmq().url())));
    rows.push(row(same(
        "kafka",
        format!("kafka://{}", kafka::kafka().address()),
    )));

    let (ours, theirs) = (megabytes("waitfor"), megabytes("wait4x"));
    for (index, case) in ["The binary", "The binary, gzipped"]
        .into_iter()
        .enumerate()
    {
        rows.push(vec![
            case.into(),
            String::new(),
            String::new(),
            ratio([ours[index], theirs[index]], "MB"),
        ]);
    }
    section(
        "`waitfor` and wait4x",
        &["", "Time", "Peak memory", "Size"],
        &rows,
    )
}
