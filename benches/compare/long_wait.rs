//! Half an hour of waiting for a database, an endpoint and a Kubernetes object at once.

use std::fs;
use std::thread::{self, JoinHandle};

use crate::measure::{Line, pause, section};
use crate::support::cluster::{ADMIN_TOKEN, Cluster};
use crate::support::namespace::Namespace;
use crate::support::nginx::Nginx;
use crate::support::postgres::Postgres;

const MINUTES: usize = 30;

pub struct LongWait(JoinHandle<String>);

struct Sample {
    resident_mib: f64,
    open_files: usize,
    cpu_seconds: f64,
}

impl LongWait {
    /// It runs beside the other measurements.
    pub fn start() -> Self {
        let (cluster, postgres, web) = (
            Cluster::without_controllers(),
            Postgres::new().started(),
            Nginx::start(""),
        );
        Namespace::named(&cluster, "slow").widget("a", "False");
        let kubeconfig = cluster.kubeconfig(ADMIN_TOKEN, "slow");
        let line = format!(
            "waitfor -t 0 postgres {} --table later --and http {} --and k8s widget/a --kubeconfig {kubeconfig}",
            postgres.url(),
            web.url("/later")
        );
        Self(thread::spawn(move || {
            let _servers = (cluster, postgres, web);
            let mut child = Line::new(&line).start();
            let samples: Vec<Sample> = (0..MINUTES).map(|_| sample_a_minute(child.id())).collect();
            child.kill().and_then(|()| child.wait()).unwrap();
            table(&samples[1], &samples[MINUTES - 1])
        }))
    }

    pub fn finish(self) -> String {
        self.0.join().unwrap()
    }
}

fn sample_a_minute(pid: u32) -> Sample {
    // The least of several looks leaves out the sockets of an attempt under way.
    let look = |_| {
        pause(10.0);
        fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()
    };
    let open_files = (0..6).map(look).min().unwrap();
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    // proc(5) numbers the fields from 1.
    let field = |number: usize| {
        stat.split(' ')
            .nth(number - 1)
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    let (ticks, page) = unsafe {
        (
            libc::sysconf(libc::_SC_CLK_TCK) as f64,
            libc::sysconf(libc::_SC_PAGESIZE) as f64,
        )
    };
    Sample {
        resident_mib: field(24) * page / f64::from(1 << 20),
        open_files,
        cpu_seconds: (field(14) + field(15)) / ticks,
    }
}

fn table(early: &Sample, last: &Sample) -> String {
    let share = 100.0 * last.cpu_seconds / (MINUTES * 60) as f64;
    section(
        "A wait of 30 minutes",
        &["", "After 2 minutes", "After 30"],
        &[
            vec![
                "Memory".into(),
                format!("{:.1} MiB", early.resident_mib),
                format!("{:.1} MiB", last.resident_mib),
            ],
            vec![
                "Open files".into(),
                early.open_files.to_string(),
                last.open_files.to_string(),
            ],
            vec![
                "CPU".into(),
                String::new(),
                format!("{share:.2}% of a core"),
            ],
        ],
    )
}
