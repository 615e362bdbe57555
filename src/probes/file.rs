//! Files: a path or a glob exists, and perhaps has some content.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::shared::ProbeArgs;
use crate::base::file::{FileError, Problem};
use crate::base::invalid::Invalid;
use crate::base::text::contains;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::Inputs;
use crate::system::blocking;

const CHUNK: u64 = 256 << 10;
const EXAMPLES: &str = "\
Examples:
  waitfor file /vault/secrets/config --non-empty
  waitfor file '/certs/*.crt' --contains 'END CERTIFICATE'
  waitfor file /data/migration.lock --invert";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A path, or a glob of which one match is enough
    #[arg(value_name = "PATH", required = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    targets: Vec<String>,

    /// The file has content, or the folder has entries
    #[arg(long)]
    non_empty: bool,

    /// The file holds this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    contains: Option<String>,
}

impl ProbeArgs for Args {
    const ABOUT: &str = "Wait for a file to exist";

    fn targets(self, _: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        let args = Arc::new(self);
        let target = |path: &String| {
            let pattern = path.strip_prefix("text:").unwrap_or(path).to_owned();
            if let Err(error) = glob::Pattern::new(&pattern) {
                return Err(Invalid::new(format!("{pattern} is not a valid glob: {}", error.msg))
                    .hint("write a literal [ as [[]"));
            }
            Ok(Target::new(pattern.clone(), Files { pattern, args: args.clone() }))
        };
        args.targets.iter().map(target).collect()
    }
}

impl Args {
    fn check_pattern(&self, pattern: &str) -> Result<String, Verdict> {
        let literal = self.check_path(pattern.as_ref());
        if !pattern.contains(['*', '?', '[']) || literal.is_ok() {
            return literal;
        }
        let mut worst = Verdict::absent(Reason::NotFound, "nothing matches");
        // As in a shell, `*` skips hidden files, such as the `..data` of an empty Secret volume.
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        for found in glob::glob_with(pattern, options).into_iter().flatten() {
            let checked = match found {
                Ok(path) => self
                    .check_path(&path)
                    .map(|_| format!("{} matches", path.display()))
                    .map_err(|problem| problem.about(path.display())),
                Err(error) => Err(FileError(error.path().into(), Problem::Io(error.into())).into()),
            };
            match checked {
                Ok(found) => return Ok(found),
                Err(verdict) => worst = std::cmp::max_by_key(worst, verdict, |verdict| verdict.status),
            }
        }
        Err(worst)
    }

    fn check_path(&self, path: &Path) -> Result<String, Verdict> {
        let failure = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
                Verdict::absent(Reason::NotFound, "does not exist")
            }
            _ => FileError::io(path, error).into(),
        };
        let file = fs::metadata(path).map_err(failure)?;
        let is_empty =
            || Ok(if file.is_dir() { fs::read_dir(path)?.next().is_none() } else { file.len() == 0 });
        if self.non_empty && is_empty().map_err(failure)? {
            return Err(Verdict::absent(Reason::Mismatch, "is empty"));
        }
        match &self.contains {
            // Opening a pipe would block.
            Some(_) if !file.is_file() => Err(Verdict::absent(Reason::Mismatch, "is not a regular file")),
            // Neither text is printed: the file may be a secret.
            Some(text) if !file_contains(path, text).map_err(failure)? => {
                Err(Verdict::absent(Reason::Mismatch, "does not hold the text of --contains"))
            }
            _ => Ok("exists".into()),
        }
    }
}

fn file_contains(path: &Path, text: &str) -> io::Result<bool> {
    let (mut file, mut window) = (File::open(path)?, Vec::new());
    while file.by_ref().take(CHUNK).read_to_end(&mut window)? > 0 {
        if contains(&window, text) {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(text.len()));
    }
    Ok(false)
}

struct Files {
    pattern: String,
    args: Arc<Args>,
}

impl Poller for Files {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let (pattern, args) = (self.pattern.clone(), self.args.clone());
        blocking(move || args.check_pattern(&pattern)).await.map(Ready::new)
    }
}
