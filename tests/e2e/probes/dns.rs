use crate::support::dnsmasq::Dnsmasq;
use crate::support::jail::Jail;
use crate::support::process::{free_port, write};
use crate::support::run::waitfor;

const RECORDS: &str = "--host-record=db.shop.test,192.0.2.1,2001:db8::1 --host-record=db.shop.test,192.0.2.2 \
    --cname=www.test,db.shop.test --txt-record=app.test,v=2 --srv-host=_pg._tcp.test,db.shop.test,5432";

#[test]
fn records_are_counted_and_compared() {
    let port = free_port();
    let _server = Dnsmasq::on(port, RECORDS);
    let once =
        |rest: &str| waitfor(&format!("--once dns {rest} --nameserver 127.0.0.1:{port}")).run();
    once("db.shop.test. --min 3 --expect 192.0.2.2 --expect 2001:DB8:0::1").exits(0);
    once("www.test. --type cname --expect DB.shop.test").exits(0);
    once("app.test. --type TXT --expect v=2").exits(0);
    once("_pg._tcp.test. --type SRV --expect db.shop.test").exits(0);
    once("www.test. --type A --min 3")
        .exits(1)
        .concludes("expected at least 3 records, found 2");
    once("db.shop.test. --expect 192.0.2.9")
        .exits(1)
        .concludes("expected 192.0.2.9, found 192.0.2.1");
    once("app.test. --type MX")
        .exits(1)
        .concludes("has no MX record");
    once("none.test. --invert")
        .exits(0)
        .says("does not resolve");
    // dnsmasq refuses what is not its own, which proves nothing.
    once("none.example. --invert").exits(1);
}

#[test]
fn the_search_path_is_used() {
    let (jail, port) = (Jail::with_binary(), free_port());
    let _server = Dnsmasq::on(port, RECORDS);
    write(
        &jail.root,
        "etc/resolv.conf",
        "nameserver 127.0.0.1\nsearch other.test shop.test\noptions ndots:5\n",
    );
    jail.waitfor(&format!("--once dns db --nameserver 127.0.0.1:{port}"))
        .run()
        .exits(0)
        .says("192.0.2.1");
}

#[test]
fn an_address_gets_a_warning() {
    waitfor("--once dns 127.0.0.1")
        .run()
        .exits(0)
        .says("nothing was looked up");
}
