//! `--notify`: choosing a payload and posting it.

use reqwest::Method;
use url::Url;

use super::messages;
use super::send::send;
use crate::base::verdict::Verdict;
use crate::inputs::Reloaded;
use crate::net::http::Address;
use crate::output::{Ending, Labels};

const SLACK_DOMAINS: &[&str] = &["slack.com", "slack-gov.com"];
const TEAMS_DOMAINS: &[&str] = &[
    "logic.azure.com",
    "logic.azure.us",
    "powerplatform.com",
    "webhook.office.com",
];

/// The payload that `--notify-format` asks for. `Auto` goes by the host of the URL.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum NotifyFormat {
    Auto,
    Slack,
    Teams,
    Json,
}

/// The outcomes that `--notify-on` asks to post. `Failure` is any ending that is not clean.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum NotifyOn {
    Failure,
    Always,
}

/// Posts the `ending` to one webhook.
pub async fn post(
    url: &Reloaded<Address>,
    format: NotifyFormat,
    ending: &Ending,
    labels: &Labels,
) -> Result<(), Verdict> {
    let receiver = url.get().await?;
    let format = match format {
        NotifyFormat::Auto => format_for(&receiver.url),
        chosen => chosen,
    };
    let payload = match format {
        NotifyFormat::Slack => messages::slack(ending, labels),
        NotifyFormat::Teams => messages::teams(ending, labels),
        NotifyFormat::Json | NotifyFormat::Auto => messages::json(ending, labels),
    };
    let body = payload.to_string();
    send(Method::POST, &receiver, "application/json", body).await
}

fn format_for(url: &Url) -> NotifyFormat {
    if is_in_domain(url, SLACK_DOMAINS) {
        NotifyFormat::Slack
    } else if is_in_domain(url, TEAMS_DOMAINS) {
        NotifyFormat::Teams
    } else {
        NotifyFormat::Json
    }
}

/// Whether the host of `url` is one of `domains`, or a subdomain of one.
fn is_in_domain(url: &Url, domains: &[&str]) -> bool {
    let host = format!(".{}", url.host_str().unwrap_or_default());
    domains
        .iter()
        .any(|domain| host.ends_with(&format!(".{domain}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_picks_the_format() {
        for (url, format) in [
            (
                "https://hooks.slack.com/services/T/B/x",
                NotifyFormat::Slack,
            ),
            (
                "https://prod-1.westus.logic.azure.com:443/workflows/x",
                NotifyFormat::Teams,
            ),
            (
                "https://default1.2.environment.api.powerplatform.com/powerautomate/x",
                NotifyFormat::Teams,
            ),
            ("https://notslack.com/slack.com", NotifyFormat::Json),
        ] {
            assert_eq!(format_for(&url.parse().unwrap()), format, "{url}");
        }
    }
}
