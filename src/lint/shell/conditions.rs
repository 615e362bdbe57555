//! Which commands must succeed for a condition to end a loop.

use super::scope::ShellScope;
use super::syntax::{Chain, ChainOperator, Pipeline, SimpleCommand, Statement, Word, commands_in};
use super::wrappers::without_wrappers;

/// Filters that succeed only if the command before them printed something, which a failing one
/// does not.
const FILTERS: [&str; 2] = ["grep", "egrep"];
const NUMERIC_COMPARISONS: [&str; 6] = ["-lt", "-le", "-gt", "-ge", "-eq", "-ne"];
/// The variables that tell PostgreSQL's clients where to connect.
const ADDRESS_VARIABLES: [&str; 2] = ["PGHOST", "PGPORT"];

/// The exit status that a condition must have for its loop to end.
#[derive(Clone, Copy, PartialEq)]
pub enum NeededStatus {
    Success,
    Failure,
}

impl NeededStatus {
    fn negated(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
        }
    }
}

/// What it takes for a condition to have the status that ends its loop.
#[derive(Default)]
pub struct LoopRequirements {
    /// The words of each command that must succeed.
    pub checks: Vec<Vec<String>>,
    /// A test, such as of a counter, can end the loop without the checks.
    pub has_way_out: bool,
    /// The condition asks for more than that the checks succeed.
    pub has_extra_conditions: bool,
}

impl LoopRequirements {
    /// No command is known to be needed.
    fn none() -> Self {
        Self::default()
    }

    fn of_check(words: Vec<String>) -> Self {
        Self {
            checks: vec![words],
            ..Self::default()
        }
    }

    fn add(&mut self, other: Self) {
        self.checks.extend(other.checks);
        self.has_way_out |= other.has_way_out;
        self.has_extra_conditions |= other.has_extra_conditions;
    }
}

impl ShellScope<'_> {
    /// What it takes for `list` to end with `status`, which is that of its last chain.
    pub fn required_by_list(&self, list: &[Chain], status: NeededStatus) -> LoopRequirements {
        let Some(last) = list.last() else {
            return LoopRequirements::none();
        };
        let mut required = self.required_by_chain(&last.pipelines, status);
        required.has_extra_conditions |= list.len() > 1;
        required
    }

    /// What it takes for pipelines that are joined by `&&` and `||` to end with `status`.
    pub fn required_by_chain(
        &self,
        pipelines: &[Pipeline],
        status: NeededStatus,
    ) -> LoopRequirements {
        // `A && B` succeeds only if both succeed, and `A || B` fails only if both fail.
        let needs_both = match status {
            NeededStatus::Success => ChainOperator::And,
            NeededStatus::Failure => ChainOperator::Or,
        };
        let operators = || pipelines.iter().filter_map(|pipeline| pipeline.operator);
        if operators().all(|operator| operator == needs_both) {
            self.required_by_all(pipelines, status)
        } else if operators().all(|operator| operator != needs_both) {
            self.required_by_any(pipelines, status)
        } else {
            LoopRequirements::none()
        }
    }

    fn required_by_all(&self, pipelines: &[Pipeline], status: NeededStatus) -> LoopRequirements {
        let mut required = LoopRequirements::none();
        required.has_extra_conditions = pipelines.len() > 1;
        for pipeline in pipelines {
            required.add(self.required_by_pipeline(pipeline, status));
        }
        required
    }

    /// Any one of `pipelines` ends the loop. That is still a wait for one of them if the others
    /// only count, as in `until CHECK || [ $tries -eq 0 ]`.
    fn required_by_any(&self, pipelines: &[Pipeline], status: NeededStatus) -> LoopRequirements {
        let checks: Vec<&Pipeline> = pipelines
            .iter()
            .filter(|pipeline| !pipeline.as_simple().is_some_and(is_counter))
            .collect();
        let [check] = checks.as_slice() else {
            return LoopRequirements::none();
        };
        LoopRequirements {
            has_way_out: true,
            ..self.required_by_pipeline(check, status)
        }
    }

    fn required_by_pipeline(&self, pipeline: &Pipeline, status: NeededStatus) -> LoopRequirements {
        let status = if pipeline.negated {
            status.negated()
        } else {
            status
        };
        match pipeline.statements.as_slice() {
            [Statement::Simple(command)] => self.required_by_command(command, status),
            [Statement::Group { body, .. }] => self.required_by_list(body, status),
            [Statement::Simple(command), Statement::Simple(filter)]
                if status == NeededStatus::Success =>
            {
                self.required_by_filter(command, filter)
            }
            _ => LoopRequirements::none(),
        }
    }

    /// What it takes for `command | filter` to succeed.
    fn required_by_filter(
        &self,
        command: &SimpleCommand,
        filter: &SimpleCommand,
    ) -> LoopRequirements {
        // With `2>&1`, the filter may be looking for the command's error message.
        if command.merges_stderr || !FILTERS.contains(&filter.program()) {
            return LoopRequirements::none();
        }
        let words = self.words(filter);
        let inverts_match = |word: &String| word.starts_with('-') && word.contains('v');
        if words.iter().any(inverts_match) {
            return LoopRequirements::none();
        }
        // `redis-cli ping | grep PONG` asks only that the ping succeeds.
        let is_ping = words.last().is_some_and(|pattern| pattern == "PONG");
        LoopRequirements {
            has_extra_conditions: !is_ping,
            ..self.required_by_command(command, NeededStatus::Success)
        }
    }

    fn required_by_command(
        &self,
        command: &SimpleCommand,
        status: NeededStatus,
    ) -> LoopRequirements {
        if command.is_test() {
            return self.required_by_test(command, status);
        }
        if let Some(list) = only_substitution(command) {
            return self.required_by_list(list, status);
        }
        if status == NeededStatus::Failure {
            return LoopRequirements::none();
        }
        for file in &command.redirections {
            if let Some(check) = tcp_check(&self.text(file)) {
                return LoopRequirements::of_check(check);
            }
        }
        let words = without_wrappers(self.words(command)).words;
        if let Some(script) = self.parse_inner_script(&words) {
            return self.required_by_list(&script.list, NeededStatus::Success);
        }
        // A check is later read with the container's variables. If the script has set its own, the
        // server is known only if the command names it.
        let overrides_address = self.overrides_address(command);
        let names_host = words
            .iter()
            .any(|word| word.starts_with("-h") || word.starts_with("--host"));
        if words.is_empty() || (overrides_address && !names_host) {
            return LoopRequirements::none();
        }
        LoopRequirements {
            has_extra_conditions: overrides_address,
            ..LoopRequirements::of_check(words)
        }
    }

    /// Whether the script, or `command` itself, sets one of `ADDRESS_VARIABLES`.
    fn overrides_address(&self, command: &SimpleCommand) -> bool {
        let by_script = ADDRESS_VARIABLES.iter().any(|name| self.has_assigned(name));
        let by_command = command
            .assignments
            .iter()
            .any(|assignment| ADDRESS_VARIABLES.contains(&assignment.name.as_str()));
        by_script || by_command
    }

    fn required_by_test(&self, test: &SimpleCommand, status: NeededStatus) -> LoopRequirements {
        use NeededStatus::{Failure, Success};

        let (operands, status) = match operands_of(test) {
            [not, rest @ ..] if not.literal() == Some("!") => (rest, status.negated()),
            operands => (operands, status),
        };
        match operands {
            [operator, operand] => match (operator.literal(), status) {
                (Some("-f" | "-e"), Success) => {
                    LoopRequirements::of_check(vec!["test".into(), "-e".into(), self.text(operand)])
                }
                (Some("-n"), Success) | (Some("-z"), Failure) => self.required_by_output(operand),
                _ => LoopRequirements::none(),
            },
            [output, operator, expected] if is_output_of_success(expected) => {
                match (operator.literal(), status) {
                    (Some("=" | "==" | "-eq"), Success) | (Some("!=" | "-ne"), Failure) => {
                        self.required_by_output(output)
                    }
                    _ => LoopRequirements::none(),
                }
            }
            _ => LoopRequirements::none(),
        }
    }

    /// What it takes for the word `$(…)` to print something that is not an error message.
    fn required_by_output(&self, word: &Word) -> LoopRequirements {
        match word.substitution() {
            Some(list) if !merges_stderr(list) => LoopRequirements {
                has_extra_conditions: true,
                ..self.required_by_list(list, NeededStatus::Success)
            },
            _ => LoopRequirements::none(),
        }
    }
}

/// Whether `command` is a test that compares numbers which the script keeps, or the time.
pub fn is_counter(command: &SimpleCommand) -> bool {
    if command.program() == "((" {
        return true;
    }
    let compares_numbers = command
        .words
        .iter()
        .filter_map(Word::literal)
        .any(|word| NUMERIC_COMPARISONS.contains(&word));
    let runs_only_date = command
        .words
        .iter()
        .filter_map(Word::substitution)
        .all(|list| starts_with_date(list));
    command.is_test() && compares_numbers && runs_only_date
}

fn starts_with_date(list: &[Chain]) -> bool {
    let first = list.first().and_then(Chain::as_simple);
    first.is_some_and(|command| command.program() == "date")
}

/// The commands inside `$(…)` or `NAME=$(…)`, if that is all of `command`: it has their status.
fn only_substitution(command: &SimpleCommand) -> Option<&[Chain]> {
    let word = match (command.words.as_slice(), command.assignments.as_slice()) {
        ([word], []) => word,
        ([], [assignment]) => &assignment.value,
        _ => return None,
    };
    word.substitution().map(Vec::as_slice)
}

/// The words of a test, without its name and its closing bracket.
fn operands_of(test: &SimpleCommand) -> &[Word] {
    let mut end = test.words.len();
    if test.program().starts_with('[') {
        end -= 1;
    }
    test.words.get(1..end).unwrap_or_default()
}

/// Whether only a command that succeeds would print `expected`. One that fails prints nothing, or
/// `000` as curl's status code.
fn is_output_of_success(expected: &Word) -> bool {
    let text = expected.literal();
    text.is_some_and(|text| text.chars().any(|character| character != '0'))
}

fn merges_stderr(list: &[Chain]) -> bool {
    let commands = commands_in(list);
    commands.iter().any(|nested| nested.command.merges_stderr)
}

/// The `nc` command that does what bash does for a redirection to `/dev/tcp/HOST/PORT`.
fn tcp_check(file: &str) -> Option<Vec<String>> {
    let (host, port) = file.strip_prefix("/dev/tcp/")?.split_once('/')?;
    Some(["nc", "-z", host, port].map(String::from).into())
}
