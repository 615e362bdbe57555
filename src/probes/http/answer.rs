//! Judging the final answer: a failed state first, then the status, the headers and the body.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Response;

use super::body::Body;
use super::{HttpArgs, status};
use crate::base::verdict::{Status, Verdict};
use crate::engine::Attempt;
use crate::system::blocking;

/// The body of an error only explains it, so a slow one is not waited for.
const EXPLANATION_LIMIT: Duration = Duration::from_secs(1);

pub async fn judge(
    response: Response,
    args: Arc<HttpArgs>,
    attempt: Attempt,
) -> Result<String, Verdict> {
    let (assertions, accepts_gzip) = (&args.assertions, args.request.compressed);
    let status = status::judge(response.status(), &args.status, args.no_follow);
    let headers = assertions.check_headers(response.headers());
    if !assertions.can_fail() {
        if let Err(verdict) = status {
            let limit = EXPLANATION_LIMIT.min(attempt.time_left() / 2);
            return Err(Body::read_start(response, accepts_gzip, limit)
                .await
                .explain(verdict));
        }
        if headers.is_err() || !assertions.need_body() {
            return headers.and(status);
        }
    }
    // Where `--fail-on` cannot tell, a wrong status is still the cause, but no proof of absence.
    let wrong_status = status.clone().err().map(Verdict::indirect);
    let unless_status = move |unknown: Verdict| wrong_status.clone().unwrap_or(unknown);
    let mut body = Body::read(response, accepts_gzip, |length| {
        assertions.working_memory(length)
    })
    .await
    .map_err(&unless_status)?;
    blocking(move || {
        body.unpack().map_err(&unless_status)?;
        match args.assertions.check_no_failure(&body) {
            Err(verdict) if verdict.status == Status::Failed => return Err(verdict),
            result => result.map_err(&unless_status)?,
        }
        let found = status.map_err(|verdict| body.explain(verdict))?;
        headers?;
        args.assertions.check_body(&body).map(|()| found)
    })
    .await
}
