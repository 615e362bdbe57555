//! A finding as a workflow command of GitHub Actions, which shows it at the field's line in a pull
//! request.

use percent_encoding::percent_encode_byte;

use crate::base::text::one_line;
use crate::lint::finding::Level;
use crate::lint::rules::RuleFinding;

/// The characters that would end a command's message, and those that would also end a property.
const SPECIAL_IN_MESSAGE: &str = "%\r\n";
const SPECIAL_IN_PROPERTY: &str = "%\r\n:,";

pub fn finding(RuleFinding { rule, finding }: &RuleFinding<'_>) -> String {
    let command = match finding.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
    };
    let file = escaped(&finding.subject.manifest.origin.file, SPECIAL_IN_PROPERTY);
    let line = finding.field_line();
    let title = escaped(
        &format!("{} ({})", rule.description, rule.name),
        SPECIAL_IN_PROPERTY,
    );
    let what = one_line(&format!("{}. {}", finding.summary, finding.effect));
    let fix = one_line(&finding.fix.to_string());
    let message = escaped(&format!("{what}\nfix: {fix}"), SPECIAL_IN_MESSAGE);
    format!("::{command} file={file},line={line},title={title}::{message}")
}

fn escaped(text: &str, special: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match u8::try_from(character) {
            Ok(byte) if special.contains(character) => escaped += percent_encode_byte(byte),
            _ => escaped.push(character),
        }
    }
    escaped
}
