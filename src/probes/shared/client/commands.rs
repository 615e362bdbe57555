//! A client's commands, such as `ping`, which stand where the probe has its targets.

use crate::base::source::Source;

/// Whether a word that stands where a target does is one of these commands of the client.
pub fn is_command(word: &Source, commands: &[&str]) -> bool {
    let Source::Text(word) = word else {
        return false;
    };
    commands
        .iter()
        .any(|command| word.eq_ignore_ascii_case(command))
}

/// Warns of a target named `ping`. It is the client's command only where a flag names the server.
pub fn ping_warning(target: &Source) -> Option<String> {
    is_command(target, &["ping"])
        .then(|| "ping is taken as a host's name; give the server with -h".into())
}
