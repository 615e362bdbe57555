//! Writing to stderr on a thread of its own: a full pipe or a stopped terminal must not hold up the
//! deadline.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::terminal::LiveView;

/// Lines beyond this are dropped while the reader is stuck.
const MAX_QUEUED_BYTES: usize = 8 << 20;
const LAST_LINE_LIMIT: Duration = Duration::from_millis(40);
/// A file on a stuck disk never looks full.
const STALLED_AFTER: Duration = Duration::from_secs(2);

enum Item {
    Line(Vec<u8>),
    /// The rows of the live view.
    Rows(Vec<String>),
    Flush(Sender<()>),
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    skips_to_last_line: AtomicBool,
}

pub struct Queue {
    items: Sender<Item>,
    backlog: Arc<Backlog>,
}

impl Queue {
    pub fn start(
        mut stderr: impl Write + Send + 'static,
        mut view: Option<LiveView>,
    ) -> io::Result<Self> {
        let (items, queued) = mpsc::channel();
        let backlog = Arc::<Backlog>::default();
        let queue = Self {
            items,
            backlog: backlog.clone(),
        };
        thread::Builder::new().spawn(move || {
            for item in queued {
                let is_last = backlog.bytes.fetch_sub(item.bytes(), Relaxed) == item.bytes();
                match (item, &mut view) {
                    (Item::Line(_), _) if !is_last && backlog.skips_to_last_line.load(Relaxed) => {}
                    (Item::Line(line), Some(view)) => {
                        drop(view.suspend(|| stderr.write_all(&line)))
                    }
                    (Item::Line(line), None) => drop(stderr.write_all(&line)),
                    (Item::Rows(rows), view) => view.iter_mut().for_each(|view| view.show(&rows)),
                    (Item::Flush(done), _) => drop(done.send(())),
                }
            }
        })?;
        Ok(queue)
    }

    pub fn show(&self, rows: Vec<String>) {
        self.push(Item::Rows(rows));
    }

    /// Waits until all is written. A reader that is still behind after `patience` gets only the last
    /// line, if it takes that soon.
    pub fn drain(&self, patience: Duration) {
        let (done, written) = mpsc::channel();
        self.push(Item::Flush(done));
        let (mut limit, stalled_at) = (patience, Instant::now() + patience + STALLED_AFTER);
        while written.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)
            && Instant::now() < stalled_at
        {
            if is_full() && self.backlog.skips_to_last_line.swap(true, Relaxed) {
                return;
            }
            limit = LAST_LINE_LIMIT;
        }
    }

    fn push(&self, item: Item) {
        if item.bytes() == 0 || self.backlog.bytes.load(Relaxed) < MAX_QUEUED_BYTES {
            self.backlog.bytes.fetch_add(item.bytes(), Relaxed);
            let _ = self.items.send(item);
        }
    }
}

impl Item {
    fn bytes(&self) -> usize {
        match self {
            Self::Line(line) => line.len(),
            Self::Rows(rows) => rows.iter().map(String::len).sum(),
            Self::Flush(_) => 0,
        }
    }
}

/// tracing-subscriber writes each line in one call.
impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.push(Item::Line(line.to_vec()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// For text outside a run's log. It is dropped if the reader is stuck.
pub fn write_briefly(text: &str) {
    if let Ok(queue) = Queue::start(io::stderr(), None) {
        queue.push(Item::Line(text.into()));
        queue.drain(Duration::ZERO);
    }
}

/// Tells a slow reader from a writer that has not had its turn on a busy machine.
fn is_full() -> bool {
    let mut stderr = libc::pollfd {
        fd: libc::STDERR_FILENO,
        events: libc::POLLOUT,
        revents: 0,
    };
    // SAFETY: the pointer is to one live `pollfd`.
    unsafe { libc::poll(&raw mut stderr, 1, 0) == 0 }
}
