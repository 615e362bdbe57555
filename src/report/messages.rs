//! The payloads of `--notify`. Text from users and servers goes only where no markup is read.

use serde_json::{Map, Value, json};

use super::pod_name;
use crate::base::text;
use crate::engine::{Outcome, TargetState};
use crate::output::{Ending, Labels, wording};

/// Slack takes 3,000 characters in a section.
const SLACK_SECTION: usize = 3_000;
/// Teams takes 28 KB in all, counted as UTF-16, so the three paragraphs share under half of that.
const TEAMS_PARAGRAPH: usize = 1_800;
const MAX_NAMED: usize = 10;
const MAX_IN_JSON: usize = 100;

pub fn slack(ending: &Ending, labels: &Labels) -> Value {
    let plain =
        |text: &str| json!({"type": "plain_text", "text": escape_for_slack(text), "emoji": false});
    let mut blocks = vec![json!({"type": "header", "text": plain(&title(ending))})];
    blocks.extend(
        paragraphs(ending, labels)
            .iter()
            .map(|text| json!({"type": "section", "text": plain(text)})),
    );
    // Slack would turn a URL in this fallback into a link, so it holds only our own words.
    json!({"text": title(ending), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false, "blocks": blocks})
}

pub fn teams(ending: &Ending, labels: &Labels) -> Value {
    let colour = if ending.is_clean() {
        "Good"
    } else {
        "Attention"
    };
    let heading = json!({"type": "TextBlock", "text": title(ending), "weight": "Bolder", "color": colour, "wrap": true});
    // A TextBlock reads Markdown; a TextRun does not.
    let plain = |text: String| json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text::cut(&text, TEAMS_PARAGRAPH)}]});
    let body: Vec<Value> = std::iter::once(heading)
        .chain(paragraphs(ending, labels).map(plain))
        .collect();
    json!({
        "type": "message",
        "attachments": [{
            "contentType": "application/vnd.microsoft.card.adaptive",
            "contentUrl": null,
            "content": {
                "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
                "type": "AdaptiveCard",
                "version": "1.2",
                "body": body,
            },
        }],
    })
}

pub fn json(ending: &Ending, labels: &Labels) -> Value {
    let describe = |target: &TargetState| {
        json!({
            "probe": target.probe,
            "target": target.name,
            "ready": target.is_ready(),
            "skipped": target.is_skipped(),
            "attempts": target.attempts,
            "reason": target.verdict.as_ref().and_then(|verdict| verdict.reason),
            "message": text::one_line(&wording::finding(target)),
            "hint": wording::hint(target),
        })
    };
    let mut targets: Vec<&TargetState> = ending.summary.targets.iter().collect();
    targets.sort_by_key(|target| target.is_ready());
    json!({
        "outcome": ending.word(),
        "exit_code": ending.exit_code,
        "message": ending.message,
        "elapsed_ms": ending.summary.elapsed.as_millis() as u64,
        "host": pod_name(),
        "namespace": crate::base::variable::variable("POD_NAMESPACE"),
        "labels": labels.iter().map(|(key, value)| (key.clone(), json!(value))).collect::<Map<_, _>>(),
        "targets": targets.len(),
        "targets_ready": ending.targets_ready(),
        "targets_skipped": ending.targets_skipped(),
        "results": targets.into_iter().take(MAX_IN_JSON).map(describe).collect::<Vec<_>>(),
    })
}

fn title(ending: &Ending) -> String {
    let what = if ending.outcome == Outcome::Timeout {
        "timed out"
    } else {
        ending.word()
    };
    let title = format!(
        "waitfor: {what} after {}",
        text::duration(ending.summary.elapsed)
    );
    match ending.targets_skipped() {
        0 => title,
        skipped => format!("{title}, with {} skipped", text::count(skipped, "target")),
    }
}

fn paragraphs(ending: &Ending, labels: &Labels) -> [String; 3] {
    let awaited = text::list(
        ending.summary.targets.iter().map(wording::subject),
        MAX_NAMED,
        ", ",
    );
    let host = pod_name().unwrap_or_else(|| "an unknown host".into());
    let place = crate::base::variable::variable("POD_NAMESPACE")
        .map_or(host.clone(), |namespace| format!("{namespace}/{host}"));
    let place: Vec<String> = [place]
        .into_iter()
        .chain(labels.iter().map(|(key, value)| format!("{key}={value}")))
        .collect();
    [
        ending.message.clone(),
        format!("Waited for: {awaited}"),
        format!("Where: {}", place.join(", ")),
    ]
    .map(|paragraph| text::one_line(&paragraph))
}

fn escape_for_slack(text: &str) -> String {
    let escaped = text::cut(
        &text
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;"),
        SLACK_SECTION,
    );
    match escaped.rsplit_once('&') {
        Some((whole, entity)) if !entity.contains(';') => format!("{whole}…"),
        _ => escaped,
    }
}
