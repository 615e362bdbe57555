//! Judging the final answer: a failed state first, then the status, the headers and the body.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Response;

use super::args::HttpArgs;
use super::assertions::AssertionArgs;
use super::body::ResponseBody;
use super::status;
use crate::base::verdict::{Status, Verdict};
use crate::engine::Attempt;
use crate::system::blocking;

/// How long the body of a wrong status is read. It only explains the status, so a slow one is not
/// waited for.
const EXPLANATION_LIMIT: Duration = Duration::from_secs(1);

/// Judges `response`, and returns the ready message. The body is read only if it is needed.
pub async fn judge(
    response: Response,
    args: Arc<HttpArgs>,
    attempt: Attempt,
) -> Result<String, Verdict> {
    let assertions = &args.assertions;
    let accepts_gzip = args.request.compressed;
    let head = JudgedHead {
        status: status::judge(response.status(), &args.status, args.no_follow),
        headers: assertions.check_headers(response.headers()),
    };
    // `--fail-on` must see the body of any answer. Without it, the head may settle the verdict.
    if !assertions.has_fail_on() {
        if let Err(verdict) = head.status {
            let limit = EXPLANATION_LIMIT.min(attempt.time_left() / 2);
            let start = ResponseBody::read_start(response, accepts_gzip, limit).await;
            return Err(start.explain(verdict));
        }
        head.headers.clone()?;
        if !assertions.need_body() {
            return head.status;
        }
    }
    let working_memory = |length| assertions.working_memory(length);
    let body = ResponseBody::read(response, accepts_gzip, working_memory)
        .await
        .map_err(|problem| head.blame_status(problem))?;
    blocking(move || judge_with_body(head, body, &args.assertions)).await
}

/// The results of the checks that need no body.
struct JudgedHead {
    /// `Ok` holds the ready message.
    status: Result<String, Verdict>,
    headers: Result<(), Verdict>,
}

impl JudgedHead {
    /// The verdict when `problem` keeps the body from being judged. A wrong status is then still
    /// the cause to report. It is no proof of absence, since `--fail-on` might have matched.
    fn blame_status(&self, problem: Verdict) -> Verdict {
        match &self.status {
            Ok(_) => problem,
            Err(wrong_status) => wrong_status.clone().indirect(),
        }
    }
}

/// Unpacks and searches the body, which blocks.
fn judge_with_body(
    head: JudgedHead,
    mut body: ResponseBody,
    assertions: &AssertionArgs,
) -> Result<String, Verdict> {
    body.unpack()
        .map_err(|problem| head.blame_status(problem))?;
    match assertions.check_fail_on(&body) {
        Ok(()) => {}
        Err(matched) if matched.status == Status::Failed => return Err(matched),
        Err(problem) => return Err(head.blame_status(problem)),
    }
    let message = head.status.map_err(|verdict| body.explain(verdict))?;
    head.headers?;
    assertions.check_body(&body)?;
    Ok(message)
}
