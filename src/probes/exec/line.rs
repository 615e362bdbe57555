//! From a command line to a program and its arguments.

use crate::base::invalid::Invalid;
use crate::inputs::Inputs;
use crate::system::command::Application;

pub fn split(
    line: &str,
    is_first: bool,
    inputs: &Inputs,
) -> Result<(String, Vec<String>), Invalid> {
    let mut words = shell_words::split(line)
        .map_err(|_| Invalid::new("a quote in the command is not closed"))?
        .into_iter();
    let program = words
        .next()
        .filter(|program| !program.is_empty())
        .ok_or_else(|| Invalid::new("the command is empty"))?;
    // Passed on as text, `curl … | grep ok` would be ready without the grep.
    if let Some(operator) = unquoted_operator(line) {
        return Err(
            Invalid::new(format!("the command has {operator}, and there is no shell"))
                .hint("use sh -c, or put quotes around it"),
        );
    }
    // The program is printed, and these would make a secret part of its name.
    let not_a_program = Invalid::new("the command does not start with a program").hint(
        "the whole command is one argument, in one pair of quotes; put env before an assignment",
    );
    if program.contains('=')
        || program.contains("://")
        || program.contains(':') && program.contains('@')
    {
        return Err(not_a_program);
    } else if program.contains(' ') {
        inputs.require_file(program.clone().into(), not_a_program);
    } else if !is_first && words.len() == 0 && !program.starts_with(['/', '.']) {
        // Most likely an argument of the first, in a command that lacks its quotes.
        let alone = Application {
            program: program.clone().into(),
            arguments: Vec::new(),
        };
        inputs.defer("a program", move || {
            alone.check().map_err(|_| not_a_program)
        });
    }
    Ok((program, words.collect()))
}

fn unquoted_operator(line: &str) -> Option<char> {
    let (mut quote, mut characters) = (None, line.chars());
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', None | Some('"')) => drop(characters.next()),
            ('"' | '\'', None) => quote = Some(character),
            ('|' | '&' | ';' | '<' | '>', None) => return Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
    }
    None
}
