//! Arguments that may be `env:NAME` or `file:PATH`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::file::{FileError, Problem, read_text};
use super::text::without_line_end;

pub const FILE_LIMIT: u64 = 1 << 20;
pub const PREFIXES: [&str; 3] = ["env:", "file:", "text:"];

/// Where a value comes from. It may hold a secret, so it has no `Display` and no `Debug`.
#[derive(Clone)]
pub enum Source {
    Text(String),
    Variable(String),
    File(PathBuf),
}

impl FromStr for Source {
    type Err = &'static str;

    fn from_str(argument: &str) -> Result<Self, Self::Err> {
        // `env:8080` and `file:8080/health` name a host.
        let is_port = |rest: &str| {
            rest.split(['/', '?'])
                .next()
                .is_some_and(|port| port.parse::<u16>().is_ok())
        };
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
        };
        match argument.split_once(':') {
            Some(("text", literal)) => Ok(Self::Text(literal.into())),
            Some(("env" | "file", rest)) if is_port(rest) => Ok(Self::Text(argument.into())),
            Some(("env", name)) if is_name(name) => Ok(Self::Variable(name.into())),
            Some(("env", _)) => {
                Err("env: needs the name of a variable; put text: in front to mean the text itself")
            }
            Some(("file", "")) => Err("file: needs a path"),
            Some(("file", path)) => Ok(Self::File(path.into())),
            _ => Ok(Self::Text(argument.into())),
        }
    }
}

impl Source {
    /// What to call a target whose text is not known yet.
    pub fn placeholder(&self) -> String {
        match self {
            Self::Text(_) => String::new(),
            Self::Variable(name) => format!("env:{name}"),
            Self::File(path) => format!("file:{}", path.display()),
        }
    }
}

/// The value in a file, without its final line end. Blocks.
pub fn read_file(path: &Path) -> Result<String, FileError> {
    match without_line_end(&read_text(path, FILE_LIMIT)?) {
        "" => Err(FileError(path.into(), Problem::Empty)),
        text => Ok(text.to_owned()),
    }
}
