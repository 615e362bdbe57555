//! Which commands must succeed for a condition to end a loop.

use super::scope::{Scope, unwrap};
use super::syntax::{Chain, Command, Joint, Pipeline, Simple, Word};

/// Filters that succeed only if the command before them printed something, which a failing one does not.
const FILTERS: [&str; 2] = ["grep", "egrep"];

#[derive(Default)]
pub struct Required {
    pub checks: Vec<Vec<String>>,
    /// A test, such as of a counter, can end the loop without them.
    pub has_way_out: bool,
    /// It asks more than that the checks succeed.
    pub has_extra_conditions: bool,
}

impl Scope<'_> {
    /// What it takes for `list` to succeed, or to fail.
    pub fn required(&self, list: &[Chain], success: bool) -> Required {
        let required = list
            .last()
            .map(|chain| self.required_by_chain(&chain.pipelines, success));
        let required = required.unwrap_or_default();
        Required {
            has_extra_conditions: required.has_extra_conditions || list.len() > 1,
            ..required
        }
    }

    pub fn required_by_chain(&self, pipelines: &[Pipeline], success: bool) -> Required {
        let all = if success { Joint::And } else { Joint::Or };
        let mut joints = pipelines.iter().filter_map(|pipeline| pipeline.joint);
        if joints.clone().all(|joint| joint == all) {
            let mut sum = Required {
                has_extra_conditions: pipelines.len() > 1,
                ..Required::default()
            };
            for part in pipelines
                .iter()
                .map(|pipeline| self.required_by_pipeline(pipeline, success))
            {
                sum.checks.extend(part.checks);
                sum.has_way_out |= part.has_way_out;
                sum.has_extra_conditions |= part.has_extra_conditions;
            }
            return sum;
        }
        let checks: Vec<&Pipeline> = pipelines
            .iter()
            .filter(|pipeline| !pipeline.simple().is_some_and(is_counter))
            .collect();
        match checks.as_slice() {
            [only] if joints.all(|joint| joint != all) => Required {
                has_way_out: true,
                ..self.required_by_pipeline(only, success)
            },
            _ => Required::default(),
        }
    }

    fn required_by_pipeline(&self, pipeline: &Pipeline, success: bool) -> Required {
        let success = success != pipeline.negated;
        match pipeline.commands.as_slice() {
            [Command::Simple(simple)] => self.required_by_command(simple, success),
            [Command::Group { body, .. }] => self.required(body, success),
            [Command::Simple(first), Command::Simple(filter)]
                if success && !first.merges_stderr =>
            {
                let words = self.words(filter);
                let inverts = |word: &String| word.starts_with('-') && word.contains('v');
                if !FILTERS.contains(&filter.program()) || words.iter().any(inverts) {
                    return Required::default();
                }
                let is_ping = words.last().is_some_and(|pattern| pattern == "PONG");
                Required {
                    has_extra_conditions: !is_ping,
                    ..self.required_by_command(first, true)
                }
            }
            _ => Required::default(),
        }
    }

    fn required_by_command(&self, simple: &Simple, success: bool) -> Required {
        if simple.is_test() {
            return self.required_by_test(simple, success);
        }
        let substitution = match (simple.words.as_slice(), simple.assignments.as_slice()) {
            ([only], []) | ([], [(_, only)]) => only.substitution(),
            _ => None,
        };
        if let Some(list) = substitution {
            return self.required(list, success);
        } else if !success {
            return Required::default();
        }
        if let Some(check) = simple
            .redirections
            .iter()
            .find_map(|file| tcp_check(&self.text(file)))
        {
            return Required {
                checks: vec![check],
                ..Required::default()
            };
        }
        let words = unwrap(self.words(simple)).words;
        if let Some(required) = self.within_script(&words, |list, _| self.required(list, true)) {
            return required;
        }
        // A client reads the container's variables, unless the script has set its own.
        let is_redirected = ["PGHOST", "PGPORT"].iter().any(|&name| {
            self.has_assigned(name)
                || simple
                    .assignments
                    .iter()
                    .any(|(assigned, _)| assigned == name)
        });
        let names_host = words
            .iter()
            .any(|word| word.starts_with("-h") || word.starts_with("--host"));
        if words.is_empty() || (is_redirected && !names_host) {
            return Required::default();
        }
        Required {
            checks: vec![words],
            has_way_out: false,
            has_extra_conditions: is_redirected,
        }
    }

    fn required_by_test(&self, test: &Simple, success: bool) -> Required {
        let end = test.words.len() - usize::from(test.program().starts_with('['));
        let operands = test.words.get(1..end).unwrap_or_default();
        let (operands, success) = match operands {
            [not, rest @ ..] if not.literal() == Some("!") => (rest, !success),
            _ => (operands, success),
        };
        let output_of = |word: &Word| match word.substitution() {
            Some(list) if !merges_stderr(list) => Required {
                has_extra_conditions: true,
                ..self.required(list, true)
            },
            _ => Required::default(),
        };
        match operands {
            [operator, operand] => match (operator.literal(), success) {
                (Some("-f" | "-e"), true) => Required {
                    checks: vec![vec!["test".into(), "-e".into(), self.text(operand)]],
                    ..Required::default()
                },
                (Some("-n"), true) | (Some("-z"), false) => output_of(operand),
                _ => Required::default(),
            },
            // A failing command prints nothing, or zeros in curl's case.
            [output, operator, expected]
                if expected
                    .literal()
                    .is_some_and(|text| !text.trim_matches('0').is_empty()) =>
            {
                match (operator.literal(), success) {
                    (Some("=" | "==" | "-eq"), true) | (Some("!=" | "-ne"), false) => {
                        output_of(output)
                    }
                    _ => Required::default(),
                }
            }
            _ => Required::default(),
        }
    }
}

/// A test that compares numbers which the script keeps, or the time.
pub fn is_counter(simple: &Simple) -> bool {
    let compares = |word: &Word| {
        matches!(
            word.literal(),
            Some("-lt" | "-le" | "-gt" | "-ge" | "-eq" | "-ne")
        )
    };
    let asks_elsewhere = |word: &Word| {
        word.substitution().is_some_and(|list| {
            list.first()
                .and_then(Chain::simple)
                .is_none_or(|inner| inner.program() != "date")
        })
    };
    simple.program() == "(("
        || (simple.is_test()
            && simple.words.iter().any(compares)
            && !simple.words.iter().any(asks_elsewhere))
}

fn merges_stderr(list: &[Chain]) -> bool {
    let mut merges = false;
    super::syntax::visit_commands(list, false, &mut |simple, _| merges |= simple.merges_stderr);
    merges
}

/// bash opens a connection for `/dev/tcp/HOST/PORT`.
fn tcp_check(file: &str) -> Option<Vec<String>> {
    let (host, port) = file.strip_prefix("/dev/tcp/")?.split_once('/')?;
    Some(["nc", "-z", host, port].map(String::from).into())
}
