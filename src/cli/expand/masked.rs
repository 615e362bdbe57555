//! A probe prints its target's path and its assertions. A secret that was expanded into one stays out.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::LocalBoxStream;
use futures_util::{FutureExt, StreamExt};

use crate::base::secret::Secrets;
use crate::base::verdict::Verdict;
use crate::engine::{Attempt, Probe, Target};

struct Masked {
    probe: Box<dyn Probe>,
    secrets: Rc<Secrets>,
}

pub fn masked(target: Target, secrets: &Rc<Secrets>) -> Target {
    let mask_all = |lines: Vec<String>| lines.iter().map(|line| secrets.mask(line)).collect();
    Target {
        name: secrets.mask(&target.name),
        notes: mask_all(target.notes),
        warnings: mask_all(target.warnings),
        probe: Box::new(Masked { probe: target.probe, secrets: secrets.clone() }),
        ..target
    }
}

impl Probe for Masked {
    fn attempt(&self, attempt: Attempt) -> LocalBoxStream<'_, Verdict> {
        let mask = |text: String| self.secrets.mask(&text);
        let masked = move |verdict: Verdict| Verdict {
            message: mask(verdict.message),
            hint: verdict.hint.map(mask),
            ..verdict
        };
        self.probe.attempt(attempt).map(masked).boxed_local()
    }

    fn find_cause(&self) -> LocalBoxFuture<'_, Option<String>> {
        self.probe.find_cause().map(|cause| cause.map(|text| self.secrets.mask(&text))).boxed_local()
    }
}
