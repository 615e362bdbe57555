//! How late each tool notices that an endpoint has turned ready, and how many requests that takes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::measure::{Line, pause, section};
use crate::support::scripted::{Scripted, response};

const BATCHES: usize = 16;
const TRIALS_PER_BATCH: usize = 25;
/// Each one's name and command.
const TOOLS: [(&str, &str); 7] = [
    ("waitfor", "waitfor http URL"),
    (
        "waitfor --max-interval 500ms",
        "waitfor http URL --max-interval 500ms",
    ),
    (
        "waitfor --max-interval 250ms",
        "waitfor http URL --max-interval 250ms",
    ),
    ("wait-on", "wait-on URL"),
    (
        "curl loop, sleep 1",
        "sh -c 'until curl -f URL; do sleep 1; done'",
    ),
    (
        "curl loop, sleep 5",
        "sh -c 'until curl -f URL; do sleep 5; done'",
    ),
    (
        "curl loop, sleep 10",
        "sh -c 'until curl -f URL; do sleep 10; done'",
    ),
];

pub struct Point {
    pub tool: &'static str,
    pub mean_delay: f64,
    pub standard_error: f64,
    pub requests_per_second: f64,
}

struct Trial {
    started: Instant,
    ready_at: Instant,
    requests: usize,
}

pub fn measure() -> Vec<Point> {
    let trials = Arc::new(Mutex::new(HashMap::<String, Trial>::new()));
    let served = trials.clone();
    let server = Scripted::http(move |_, request| {
        let mut trials = served.lock().unwrap();
        let trial = trials
            .get_mut(request.line.split(' ').nth(1).unwrap())
            .unwrap();
        trial.requests += 1;
        response(
            if Instant::now() < trial.ready_at {
                "503 Unavailable"
            } else {
                "200 OK"
            },
            "",
        )
    });

    let (mut random, mut ends) = (fastrand::Rng::with_seed(1), Vec::new());
    for batch in 0..BATCHES {
        let mut running = Vec::new();
        for number in 0..TRIALS_PER_BATCH {
            let ready_after = Duration::from_secs_f64(10.0 + 20.0 * random.f64());
            for (tool, (_, command)) in TOOLS.iter().enumerate() {
                let (path, started) = (format!("/{batch}-{number}-{tool}"), Instant::now());
                trials.lock().unwrap().insert(
                    path.clone(),
                    Trial {
                        started,
                        ready_at: started + ready_after,
                        requests: 0,
                    },
                );
                running.push((
                    tool,
                    Line::new(
                        &command.replace("URL", &format!("http://{}{path}", server.address())),
                    )
                    .start_timed(),
                    path,
                ));
            }
            pause(0.4);
        }
        ends.extend(
            running
                .into_iter()
                .map(|(tool, end, path)| (tool, end.join().unwrap().unwrap(), path)),
        );
    }

    let trials = trials.lock().unwrap();
    let point = |(index, (tool, _)): (usize, &(&'static str, &str))| {
        let own: Vec<(&Trial, Instant)> = ends
            .iter()
            .filter(|end| end.0 == index)
            .map(|(_, end, path)| (&trials[path], *end))
            .collect();
        let mean = |of: &dyn Fn(&Trial, Instant) -> f64| {
            own.iter().map(|(trial, end)| of(trial, *end)).sum::<f64>() / own.len() as f64
        };
        let delay = |trial: &Trial, end: Instant| (end - trial.ready_at).as_secs_f64();
        let mean_delay = mean(&delay);
        Point {
            tool,
            mean_delay,
            standard_error: (mean(&|trial, end| (delay(trial, end) - mean_delay).powi(2))
                / own.len() as f64)
                .sqrt(),
            requests_per_second: mean(&|trial, _| trial.requests as f64)
                / mean(&|trial, end| (end - trial.started).as_secs_f64()),
        }
    };
    TOOLS.iter().enumerate().map(point).collect()
}

pub fn table(points: &[Point]) -> String {
    let row = |point: &Point| {
        let delay = format!("{:.3} ± {:.3} s", point.mean_delay, point.standard_error);
        vec![
            format!("`{}`", point.tool),
            delay,
            format!("{:.2}", point.requests_per_second),
        ]
    };
    let table = section(
        "Delay in noticing",
        &["", "Mean delay", "Requests a second"],
        &points.iter().map(row).collect::<Vec<_>>(),
    );
    format!("{table}\n![Mean delay against requests a second, for each tool](noticing.svg)\n")
}
