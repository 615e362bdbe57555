//! Running counts of targets or gates. They let a result be recorded in constant time, however many
//! targets a stage has.

/// Something that a target, a gate or a stage meets or does not meet.
#[derive(Clone, Copy)]
pub enum Criterion {
    /// The last verdict was "ready", however long ago.
    LooksReady,
    /// It looks ready, and has answered every request to confirm that.
    IsReady,
    /// The last verdict, if there is one, was not "failed".
    HasNotFailed,
    /// There is a verdict.
    WasTried,
}

/// A count for each [`Criterion`].
#[derive(Default)]
pub struct Tally {
    looks_ready: usize,
    is_ready: usize,
    has_not_failed: usize,
    was_tried: usize,
}

impl Tally {
    pub fn count(&self, criterion: Criterion) -> usize {
        match criterion {
            Criterion::LooksReady => self.looks_ready,
            Criterion::IsReady => self.is_ready,
            Criterion::HasNotFailed => self.has_not_failed,
            Criterion::WasTried => self.was_tried,
        }
    }

    /// Adds one to the count of each criterion for which `applies` holds.
    pub fn add(&mut self, applies: impl Fn(Criterion) -> bool) {
        self.looks_ready += usize::from(applies(Criterion::LooksReady));
        self.is_ready += usize::from(applies(Criterion::IsReady));
        self.has_not_failed += usize::from(applies(Criterion::HasNotFailed));
        self.was_tried += usize::from(applies(Criterion::WasTried));
    }

    /// Undoes an [`add`](Self::add).
    pub fn remove(&mut self, applies: impl Fn(Criterion) -> bool) {
        self.looks_ready -= usize::from(applies(Criterion::LooksReady));
        self.is_ready -= usize::from(applies(Criterion::IsReady));
        self.has_not_failed -= usize::from(applies(Criterion::HasNotFailed));
        self.was_tried -= usize::from(applies(Criterion::WasTried));
    }
}
