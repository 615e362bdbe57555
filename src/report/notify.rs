//! `--notify`: choosing a payload and posting it.

use reqwest::Method;
use url::Url;

use super::messages;
use super::send::send;
use crate::base::verdict::Verdict;
use crate::inputs::Reloaded;
use crate::net::http::Address;
use crate::output::{Ending, Labels};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Auto,
    Slack,
    Teams,
    Json,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum When {
    Failure,
    Always,
}

pub async fn post(
    url: &Reloaded<Address>,
    format: Format,
    ending: &Ending,
    labels: &Labels,
) -> Result<(), Verdict> {
    let receiver = url.get().await?;
    let payload = match if format == Format::Auto {
        format_for(&receiver.url)
    } else {
        format
    } {
        Format::Slack => messages::slack(ending, labels),
        Format::Teams => messages::teams(ending, labels),
        Format::Json | Format::Auto => messages::json(ending, labels),
    };
    send(
        Method::POST,
        &receiver,
        "application/json",
        payload.to_string(),
    )
    .await
}

fn format_for(url: &Url) -> Format {
    if is_in_domain(url, &["slack.com", "slack-gov.com"]) {
        Format::Slack
    } else if is_in_domain(
        url,
        &[
            "logic.azure.com",
            "logic.azure.us",
            "powerplatform.com",
            "webhook.office.com",
        ],
    ) {
        Format::Teams
    } else {
        Format::Json
    }
}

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
            ("https://hooks.slack.com/services/T/B/x", Format::Slack),
            (
                "https://prod-1.westus.logic.azure.com:443/workflows/x",
                Format::Teams,
            ),
            (
                "https://default1.2.environment.api.powerplatform.com/powerautomate/x",
                Format::Teams,
            ),
            ("https://notslack.com/slack.com", Format::Json),
        ] {
            assert_eq!(format_for(&url.parse().unwrap()), format, "{url}");
        }
    }
}
