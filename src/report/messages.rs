//! The payloads of `--notify`. Text from users and servers goes only where no markup is read.

use serde_json::{Map, Value, json};

use super::pod::pod_name;
use crate::base::text;
use crate::base::variable::variable;
use crate::engine::{Outcome, TargetState};
use crate::output::{Ending, Labels, wording};

/// Slack takes 3,000 characters in a section.
const SLACK_SECTION_BYTES: usize = 3_000;
/// Teams takes 28 KB in all, counted as UTF-16, so the three paragraphs share under half of that.
const TEAMS_PARAGRAPH_BYTES: usize = 1_800;
/// How many targets a chat message names.
const MAX_NAMED: usize = 10;
/// How many targets the JSON payload describes.
const MAX_IN_JSON: usize = 100;

/// Returns the message for Slack, in Block Kit.
pub fn slack(ending: &Ending, labels: &Labels) -> Value {
    let title = title(ending);
    let mut blocks = vec![json!({"type": "header", "text": slack_plain_text(&title)})];
    for paragraph in paragraphs(ending, labels) {
        blocks.push(json!({"type": "section", "text": slack_plain_text(&paragraph)}));
    }
    json!({
        // Slack would turn a URL in this fallback into a link, so it holds only our own words.
        "text": title,
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
        "blocks": blocks,
    })
}

fn slack_plain_text(text: &str) -> Value {
    json!({"type": "plain_text", "text": escape_for_slack(text), "emoji": false})
}

/// Escapes the text, and cuts it to the size of a section.
fn escape_for_slack(text: &str) -> String {
    let escaped = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let shortened = text::cut(&escaped, SLACK_SECTION_BYTES);
    match shortened.rsplit_once('&') {
        // The cut fell inside an escape, so drop what is left of that.
        Some((before, entity)) if !entity.contains(';') => format!("{before}…"),
        _ => shortened,
    }
}

/// Returns the message for Teams, as an Adaptive Card.
pub fn teams(ending: &Ending, labels: &Labels) -> Value {
    let colour = if ending.is_clean() {
        "Good"
    } else {
        "Attention"
    };
    let heading = json!({
        "type": "TextBlock",
        "text": title(ending),
        "weight": "Bolder",
        "color": colour,
        "wrap": true,
    });
    let mut body = vec![heading];
    for paragraph in paragraphs(ending, labels) {
        body.push(teams_plain_text(&paragraph));
    }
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

/// Puts the text in a TextRun, because a TextBlock would read it as Markdown.
fn teams_plain_text(text: &str) -> Value {
    let run = json!({"type": "TextRun", "text": text::cut(text, TEAMS_PARAGRAPH_BYTES)});
    json!({"type": "RichTextBlock", "inlines": [run]})
}

/// Returns the payload for any other webhook.
pub fn json(ending: &Ending, labels: &Labels) -> Value {
    let mut targets: Vec<&TargetState> = ending.summary.targets.iter().collect();
    // The list may be cut short, so those that are not ready come first.
    targets.sort_by_key(|target| target.is_ready());
    let described = targets.iter().take(MAX_IN_JSON);
    let results: Vec<Value> = described.map(|target| target_result(target)).collect();
    let labels: Map<String, Value> = labels
        .iter()
        .map(|(key, value)| (key.clone(), json!(value)))
        .collect();
    json!({
        "outcome": ending.word(),
        "exit_code": ending.exit_code,
        "message": ending.message,
        "elapsed_ms": ending.summary.elapsed.as_millis() as u64,
        "host": pod_name(),
        "namespace": variable("POD_NAMESPACE"),
        "labels": labels,
        "targets": targets.len(),
        "targets_ready": ending.targets_ready(),
        "targets_skipped": ending.targets_skipped(),
        "results": results,
    })
}

fn target_result(target: &TargetState) -> Value {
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
}

/// Returns the heading of a chat message. It holds no text from a user or a server.
fn title(ending: &Ending) -> String {
    let outcome = match ending.outcome {
        Outcome::Timeout => "timed out",
        _ => ending.word(),
    };
    let elapsed = text::duration(ending.summary.elapsed);
    let title = format!("waitfor: {outcome} after {elapsed}");
    match ending.targets_skipped() {
        0 => title,
        skipped => format!("{title}, with {} skipped", text::count(skipped, "target")),
    }
}

/// Returns the paragraphs of a chat message: the last line, the targets, and where the run was.
fn paragraphs(ending: &Ending, labels: &Labels) -> Vec<String> {
    let subjects = ending.summary.targets.iter().map(wording::subject);
    let awaited = text::list(subjects, MAX_NAMED, ", ");
    vec![
        text::one_line(&ending.message),
        text::one_line(&format!("Waited for: {awaited}")),
        text::one_line(&format!("Where: {}", place(labels))),
    ]
}

/// Names the Pod or the host that this runs on, followed by the labels.
fn place(labels: &Labels) -> String {
    let host = pod_name().unwrap_or_else(|| "an unknown host".into());
    let mut place = match variable("POD_NAMESPACE") {
        Some(namespace) => format!("{namespace}/{host}"),
        None => host,
    };
    for (key, value) in labels {
        place += &format!(", {key}={value}");
    }
    place
}
